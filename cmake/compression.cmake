# The libraries that the fat binary reader needs, linked statically into safe_nvcc_core.
