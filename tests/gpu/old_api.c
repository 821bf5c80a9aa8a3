/* A program as CUDA 11 knew it, valid as C, C++ and CUDA. It checks what each restored call does. */
#include <cuda.h>
#include <cuda_runtime.h>
#include <stdio.h>
#include <string.h>

static int failures;

static void expect(int holds, const char *what) {
  if (!holds) {
    printf("wrong: %s\n", what);
    ++failures;
  }
}
#define EXPECT(condition) expect(condition, #condition)
#define OK(call) expect((call) == 0, #call)

static void field(const char *name, int value, CUdevice_attribute attribute) {
  int by_runtime = -7, by_driver = -7;
  OK(cudaDeviceGetAttribute(&by_runtime, (enum cudaDeviceAttr)attribute, 0));
  OK(cuDeviceGetAttribute(&by_driver, attribute, 0));
  printf("%s %d %d %d\n", name, value, by_runtime, by_driver);
}
#define FIELD(name, attribute) field(#name, guarded.prop.name, CU_DEVICE_ATTRIBUTE_##attribute)

static void properties(void) {
  struct {
    struct cudaDeviceProp prop;
    unsigned char after[64];
  } guarded;
  struct cudaDeviceProp wanted = cudaDevicePropDontCare;
  int device = -1;
  memset(&guarded, 0x55, sizeof guarded);
  OK(cudaGetDeviceProperties(&guarded.prop, 0));
  OK(cudaGetLastError());
  EXPECT(guarded.after[0] == 0x55 && memcmp(guarded.after, guarded.after + 1, 63) == 0);
  FIELD(clockRate, CLOCK_RATE);
  FIELD(deviceOverlap, GPU_OVERLAP);
  FIELD(kernelExecTimeoutEnabled, KERNEL_EXEC_TIMEOUT);
  FIELD(computeMode, COMPUTE_MODE);
  FIELD(maxTexture1DLinear, MAXIMUM_TEXTURE1D_LINEAR_WIDTH);
  FIELD(memoryClockRate, MEMORY_CLOCK_RATE);
  FIELD(singleToDoublePrecisionPerfRatio, SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO);
  FIELD(cooperativeMultiDeviceLaunch, COOPERATIVE_MULTI_DEVICE_LAUNCH);
  FIELD(multiProcessorCount, MULTIPROCESSOR_COUNT);
  OK(cudaChooseDevice(&device, &wanted));
  OK(cudaChooseDevice(&device, &guarded.prop));
  EXPECT(cudaGetDeviceProperties(&guarded.prop, 9999) == cudaErrorInvalidDevice);
  cudaGetLastError();
}

static void threads(void) {
  size_t limit = 0;
  enum cudaFuncCache config = cudaFuncCachePreferNone;
  OK(cudaThreadSetLimit(cudaLimitStackSize, 2048));
  OK(cudaThreadGetLimit(&limit, cudaLimitStackSize));
  EXPECT(limit == 2048);
  OK(cudaThreadSetCacheConfig(cudaFuncCachePreferL1));
  OK(cudaThreadGetCacheConfig(&config));
  EXPECT(config == cudaFuncCachePreferL1);
  OK(cudaThreadSynchronize());
}

static int range(const void *memory, enum cudaMemRangeAttribute attribute) {
  int value = -7;
  OK(cudaDeviceSynchronize());
  OK(cudaMemRangeGetAttribute(&value, sizeof value, attribute, memory, 4096));
  return value;
}

static void managed_memory(void) {
  void *memory = NULL;
  int concurrent = 0, device;
  OK(cudaDeviceGetAttribute(&concurrent, cudaDevAttrConcurrentManagedAccess, 0));
  if (!concurrent) {
    printf("skipped: this GPU takes no advice on managed memory\n");
    return;
  }
  OK(cudaMallocManaged(&memory, 4096, cudaMemAttachGlobal));
  for (device = 0; device >= cudaCpuDeviceId; --device) {
    OK(cudaMemAdvise(memory, 4096, cudaMemAdviseSetPreferredLocation, device));
    EXPECT(range(memory, cudaMemRangeAttributePreferredLocation) == device);
    OK(cudaMemPrefetchAsync(memory, 4096, device, 0));
    EXPECT(range(memory, cudaMemRangeAttributeLastPrefetchLocation) == device);
  }
  for (device = 0; device >= CU_DEVICE_CPU; --device) {
    OK(cuMemAdvise((CUdeviceptr)memory, 4096, CU_MEM_ADVISE_SET_PREFERRED_LOCATION, device));
    EXPECT(range(memory, cudaMemRangeAttributePreferredLocation) == device);
    OK(cuMemPrefetchAsync((CUdeviceptr)memory, 4096, device, 0));
    EXPECT(range(memory, cudaMemRangeAttributeLastPrefetchLocation) == device);
  }
  /* These ignore their device. */
  OK(cudaMemAdvise(memory, 4096, cudaMemAdviseSetReadMostly, cudaInvalidDeviceId));
  EXPECT(range(memory, cudaMemRangeAttributeReadMostly) == 1);
  OK(cudaMemAdvise(memory, 4096, cudaMemAdviseUnsetPreferredLocation, 99));
  OK(cuMemAdvise((CUdeviceptr)memory, 4096, CU_MEM_ADVISE_UNSET_READ_MOSTLY, CU_DEVICE_INVALID));
  EXPECT(range(memory, cudaMemRangeAttributeReadMostly) == 0);
  OK(cudaFree(memory));
}

/* The runtime and the driver share their handles, so one text serves both. */
#define GRAPHS(api, Update, Status)                                                      \
  static void api##_graphs(void) {                                                       \
    cudaGraph_t graph, captured;                                                         \
    cudaGraphNode_t a, b, from, to;                                                      \
    const cudaGraphNode_t *last;                                                         \
    cudaGraphExec_t instance;                                                            \
    cudaStream_t stream;                                                                 \
    Update update;                                                                       \
    Status status;                                                                       \
    size_t count = 1;                                                                    \
    char log[16];                                                                        \
    OK(cudaGraphCreate(&graph, 0));                                                      \
    OK(cudaGraphAddEmptyNode(&a, graph, NULL, 0));                                       \
    OK(cudaGraphAddEmptyNode(&b, graph, NULL, 0));                                       \
    OK(api##GraphAddDependencies(graph, &a, &b, 1));                                     \
    OK(api##GraphGetEdges(graph, &from, &to, &count));                                   \
    EXPECT(count == 1 && from == a && to == b);                                          \
    OK(api##GraphNodeGetDependencies(b, &to, &count));                                   \
    OK(api##GraphNodeGetDependentNodes(a, &from, &count));                               \
    EXPECT(from == b && to == a);                                                        \
    OK(api##GraphInstantiate(&instance, graph, &from, log, sizeof log));                 \
    OK(api##GraphExecUpdate(instance, graph, &from, &update));                           \
    EXPECT((int)update == (int)cudaGraphExecUpdateSuccess);                              \
    OK(api##GraphRemoveDependencies(graph, &a, &b, 1));                                  \
    EXPECT(api##GraphExecUpdate(instance, graph, &from, &update) != 0);                  \
    EXPECT((int)update == (int)cudaGraphExecUpdateErrorTopologyChanged);                 \
    OK(cudaStreamCreate(&stream));                                                       \
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));                    \
    OK(api##StreamGetCaptureInfo(stream, &status, NULL));                                \
    EXPECT((int)status == (int)cudaStreamCaptureStatusActive);                           \
    OK(api##StreamGetCaptureInfo_v2(stream, &status, NULL, &captured, &last, &count));   \
    OK(cudaGraphAddEmptyNode(&a, captured, NULL, 0));                                    \
    OK(api##StreamUpdateCaptureDependencies(stream, &a, 1, 1));                          \
    OK(api##StreamGetCaptureInfo_v2(stream, &status, NULL, &captured, &last, &count));   \
    EXPECT(count == 1 && last[0] == a);                                                  \
    OK(cudaStreamEndCapture(stream, &captured));                                         \
    cudaGetLastError();                                                                  \
  }
GRAPHS(cuda, enum cudaGraphExecUpdateResult, enum cudaStreamCaptureStatus)
GRAPHS(cu, CUgraphExecUpdateResult, CUstreamCaptureStatus)

static void driver(void) {
  CUcontext context = NULL;
  unsigned flags = 0;
  void *function = NULL;
  OK(cuCtxCreate(&context, CU_CTX_SCHED_YIELD, 0));
  OK(cuCtxGetFlags(&flags));
  EXPECT((flags & CU_CTX_SCHED_MASK) == CU_CTX_SCHED_YIELD);
  OK(cuCtxDestroy(context));
  OK(cuGetProcAddress("cuInit", &function, 11030, 0));
  EXPECT(function != NULL);
  EXPECT(cuGetProcAddress("cuNothing", &function, 11030, 0) == CUDA_ERROR_NOT_FOUND);
}

#ifdef __CUDACC__
__global__ void arithmetic(int *wrong, int minus_two, float half) {
  *wrong = mulhi(minus_two, 3) != -1 || mulhi(minus_two, 3U) != 2 || mul64hi(1LL << 62, 8LL) != 2 ||
           mul24(minus_two, 3) != -6 || umul24(2, 3) != 6 || saturate(3 * half) != 1 ||
           float_as_int(half) != 0x3f000000 || int_as_float(0x3f000000) != half ||
           float_as_uint(-half) != 0xbf000000U || uint_as_float(0xbf000000U) != -half ||
           float2int(3 * half) != 1 || float2int(-half, cudaRoundMinInf) != -1 ||
           float2uint(half, cudaRoundPosInf) != 1 || int2float(0x1000003) != 0x1000004 ||
           uint2float(0x1000003, cudaRoundZero) != 0x1000002;
}

static void device_functions(void) {
  int *on_device, wrong = 1;
  OK(cudaMalloc(&on_device, sizeof wrong));
  arithmetic<<<1, 1>>>(on_device, -2, 0.5F);
  OK(cudaGetLastError());
  OK(cudaMemcpy(&wrong, on_device, sizeof wrong, cudaMemcpyDeviceToHost));
  EXPECT(!wrong);
}
#endif

int main(void) {
  properties();
  threads();
  managed_memory();
  cuda_graphs();
  cu_graphs();
#ifdef __CUDACC__
  device_functions();
#endif
  OK(cudaThreadExit());
  driver();
  return failures != 0;
}
