#pragma once

#include "aclnn/opdev/op_errno.h"
