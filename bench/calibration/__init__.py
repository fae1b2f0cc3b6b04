"""The error of ascsim's timing model, against kernels that were timed on real chips."""
