"""The source scan: its speed beside gcc's preprocessor, its growth, and what it adds to a compile.

cmake --build build --target safe-nvcc scan_source && python3 bench/scan.py
"""

import subprocess
import tempfile
from pathlib import Path

from measure import BUILD, SAFE_NVCC, compare, show

PRELUDE = """\
#define TILE 16
#define CEIL_DIV(a, b) (((a) + (b) - 1) / (b))
#define CHECK(call) do { cudaError_t status = (call); if (status != cudaSuccess) return status; } while (0)
"""

# 40 lines in the manner of ordinary CUDA code. Each copy has names of its own.
SECTION = """\
/*
 * Multiplies two matrices, one tile at a time. Each block stages a tile of
 * both inputs in shared memory, and each thread sums one element of the result.
 */
__global__ void multiply_@(const float *left, const float *right, float *result, int size) {
  __shared__ float left_tile[TILE][TILE];
  __shared__ float right_tile[TILE][TILE];
  const int row = blockIdx.y * TILE + threadIdx.y;
  const int column = blockIdx.x * TILE + threadIdx.x;
  float sum = 0.0f;

  for (int offset = 0; offset < size; offset += TILE) {
    // Every thread loads one element of each tile.
    left_tile[threadIdx.y][threadIdx.x] = left[row * size + offset + threadIdx.x];
    right_tile[threadIdx.y][threadIdx.x] = right[(offset + threadIdx.y) * size + column];
    __syncthreads();
#pragma unroll
    for (int step = 0; step < TILE; ++step) {
      sum += left_tile[threadIdx.y][step] * right_tile[step][threadIdx.x];
    }
    __syncthreads();
  }
  if (row < size && column < size) {
    result[row * size + column] = sum;
  }
}

// Copies the result back, and reports how the launch went.
cudaError_t run_multiply_@(const float *left, const float *right, float *host_result, int size) {
  const size_t bytes = sizeof(float) * size * size;
  float *result = nullptr;
  CHECK(cudaMalloc(&result, bytes));
  dim3 block(TILE, TILE);
  dim3 grid(CEIL_DIV(size, TILE), CEIL_DIV(size, TILE));
  multiply_@<<<grid, block>>>(left, right, result, size);
  CHECK(cudaMemcpy(host_result, result, bytes, cudaMemcpyDeviceToHost));
  printf("multiplied two matrices of size %d\\n", size);
  return cudaFree(result);
}

"""

QUICK_NVCC = """\
#!/bin/sh
[ "$1" = --version ] && echo "Cuda compilation tools, release 13.2, V13.2.1"
exit 0
"""


def write_source(folder: Path, lines: int) -> Path:
    path = folder / f"lines_{lines}.cu"
    copies = lines // SECTION.count("\n")
    path.write_text(PRELUDE + "".join(SECTION.replace("@", str(index)) for index in range(copies)))
    return path


def scan_ms(path: Path) -> float:
    return float(subprocess.check_output([BUILD / "bench/scan_source", path, "30"]))


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        empty, small, medium, large = (write_source(folder, lines) for lines in (0, 2_000, 15_000, 150_000))
        megabytes = large.stat().st_size / 1e6
        medium_ms, large_ms = scan_ms(medium), scan_ms(large)
        peer = compare({"cpp": ["g++", "-E", "-P", "-x", "c++", large]}, rounds=5)["cpp"].cpu_ms
        show(f"scan of {megabytes:.1f} MB", megabytes / large_ms * 1e3, "MB/s", "goal: 100 or more")
        show("g++ -E on the same file", megabytes / peer * 1e3, "MB/s")
        show("the scan is quicker by", peer / large_ms, "x")
        show("time for ten times the size", large_ms / medium_ms, "x", "goal: about 10")

        nvcc = folder / "bin/nvcc"
        nvcc.parent.mkdir()
        nvcc.write_text(QUICK_NVCC)
        nvcc.chmod(0o755)
        wrapper: list[str | Path] = [
            SAFE_NVCC,
            f"--safe-toolkit={nvcc}",
            "--safe-target=H100",
            "-arch=sm_90",
            "-c",
        ]
        costs = compare(
            {"bare": [nvcc], "empty": [*wrapper, empty], "small": [*wrapper, small]},
            rounds=300,
            env={"XDG_CACHE_HOME": str(folder / "cache")},
        )
        show("the scan's share on 2,000 lines, CPU", costs["small"].cpu_ms - costs["empty"].cpu_ms, "ms")
        show(
            "all that the wrapper adds on 2,000 lines, CPU",
            costs["small"].cpu_ms - costs["bare"].cpu_ms,
            "ms",
        )


if __name__ == "__main__":
    main()
