# Operators include CANN's headers by many names. Each of these stands for the one that has it all.
set(ASCSIM_OTHER_HEADERS ${CMAKE_CURRENT_BINARY_DIR}/other_headers CACHE INTERNAL "")
set(ASCSIM_OTHER_HOST_HEADERS ${CMAKE_CURRENT_BINARY_DIR}/other_host_headers CACHE INTERNAL "")
set(into ${ASCSIM_OTHER_HEADERS})

function(ascsim_headers_like header)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "IN;NAMED")
  foreach(folder IN LISTS arg_IN)
    foreach(name IN LISTS arg_NAMED)
      file(CONFIGURE OUTPUT ${into}/${folder}/${name}.h CONTENT "#include <${header}>\n")
    endforeach()
  endforeach()
endfunction()

set(basic intf list_tensor_intf block_sync_intf common_intf data_copy_intf fixpipe_intf limits_intf
          mm_intf scalar_intf sys_var_intf)
list(TRANSFORM basic PREPEND kernel_operator_)
ascsim_headers_like(
  kernel_operator.h
  IN . basic_api ascendc/basic_api/interface
  NAMED ${basic} kernel_basic_intf kernel_common kernel_cube_intf kernel_event kernel_log
        kernel_macros kernel_tensor kernel_tpipe kernel_type kernel_utils kernel_vec_intf)
ascsim_headers_like(kernel_operator.h IN impl/dav_c220 NAMED kernel_operator_reg_others_impl)
ascsim_headers_like(kernel_operator.h IN toolchain NAMED slog)
ascsim_headers_like(kernel_operator.h IN micro_api NAMED kernel_micro_intf)
ascsim_headers_like(kernel_operator.h IN reg_compute basic_api/reg_compute NAMED kernel_reg_compute_intf)
ascsim_headers_like(kernel_operator.h IN utils/std NAMED algorithm cmath tuple type_traits utility)

set(high_level
    kernel_api activation/gelu activation/geglu activation/sigmoid activation/silu activation/softmax
    activation/softmaxflashv2 activation/softmaxgrad activation/swiglu activation/swish index/arithprogression
    normalization/layernorm normalization/normalize normalization/rmsnorm normalization/welfordfinalize
    pad/broadcast pad/kernel_operator_pad_intf quantization/ascend_dequant
    quantization/ascend_quant reduce/mean reduce/reduce
    reduce/sum sort/sort sort/topk utils/init_global_memory)
foreach(name acos acosh asin asinh atan atanh axpy ceil clamp cos cosh cumsum erf erfc exp floor fma fmod
             frac hypot log power round sign sin sinh tan tanh trunc where xor)
  list(APPEND high_level math/${name})
endforeach()
ascsim_headers_like(kernel_operator.h IN adv_api lib NAMED ${high_level})

ascsim_headers_like(lib/matmul_intf.h IN adv_api lib lib/matrix NAMED matmul/matmul matmul/tiling matmul/matmul_intf)
ascsim_headers_like(tiling/template_argument.h IN ascendc/host_api utils NAMED tiling/template_argument)
ascsim_headers_like(
  simt_api/asc_simt.h
  IN simt_api
  NAMED asc_bf16 asc_fp16 asc_fp8 common_functions cpp/kernel_simt_intf cpp/kernel_simt_math_intf
        cpp/kernel_simt_warp_level_intf device_atomic_functions device_functions device_sync_functions
        device_warp_functions math_constants math_functions vector_functions)

set(into ${ASCSIM_OTHER_HOST_HEADERS})
ascsim_headers_like(ascsim_host.h IN register NAMED op_def op_def_registry op_impl_registry tilingdata_base)
ascsim_headers_like(
  ascsim_host.h
  IN exe_graph/runtime runtime
  NAMED continuous_vector extended_kernel_context infer_datatype_context infer_shape_context
        infer_shape_range_context kernel_run_context runtime_attrs shape storage_shape tensor
        tiling_context tiling_data tiling_parse_context)
ascsim_headers_like(ascsim_host.h IN graph NAMED ascend_string error_codes ge_error_codes operator tensor types
                                                 utils/type_utils)
ascsim_headers_like(ascsim_host.h IN platform tiling/platform NAMED platform_ascendc platform_info
                                                                    platform_infos_def soc_spec)
ascsim_headers_like(ascsim_host.h IN . NAMED base/alog_pub base/err_msg securec slog toolchain/slog
                                             tiling/tiling_api)
ascsim_headers_like(ascsim_host.h IN . ascendc/host_api utils NAMED tiling/template_argument)
ascsim_headers_like(ascsim_host.h IN tiling adv_api NAMED math/log_tiling math/power_tiling)
ascsim_headers_like(ascsim_host/prototype.h IN graph NAMED operator_reg)
