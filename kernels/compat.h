/* Restores CUDA APIs that newer toolkits removed or changed, in terms of their replacements, and
 * only on toolkits that lack them. For C and C++, with gcc or clang.
 *
 *     safe-nvcc --safe-compat -c old.cu
 *     gcc -I$CUDA_PATH/include -include safe_nvcc/compat.h -c old.c
 *
 * It must be read before CUDA's own headers, or cudaDeviceProp stays as it is. It may be read many
 * times: safe-nvcc puts stubs in front of CUDA's headers, and each asks for the part that it needs.
 * A stub defines SAFE_NVCC_COMPAT_ON_DEMAND, so that a file gets no header that it did not ask for.
 *
 * Whatever is declared here gives way to a project's own declaration of the same name. */

/* Not under nvcc, where gcc would then read some of CUDA's headers many times over. */
#if __INCLUDE_LEVEL__ > 0 && !defined(__CUDACC__) && !defined(SAFE_NVCC_COMPAT_HOST_PASS)
#pragma GCC system_header
#endif

/* NVRTC and clang's CUDA mode may meet the stubs in a shim's include folder. They get nothing. */
#if !defined(SAFE_NVCC_COMPAT_H) && !defined(__ASSEMBLER__) && !defined(__CUDACC_RTC__) && !defined(__CUDA__)
#define SAFE_NVCC_COMPAT_H

/* clang-format off */
#define SAFE_NVCC_COMPAT_EACH_FIELD(X)                                             \
  X(clockRate, cudaDevAttrClockRate)                                               \
  X(deviceOverlap, cudaDevAttrGpuOverlap)                                          \
  X(kernelExecTimeoutEnabled, cudaDevAttrKernelExecTimeout)                        \
  X(computeMode, cudaDevAttrComputeMode)                                           \
  X(maxTexture1DLinear, cudaDevAttrMaxTexture1DLinearWidth)                        \
  X(memoryClockRate, cudaDevAttrMemoryClockRate)                                   \
  X(singleToDoublePrecisionPerfRatio, cudaDevAttrSingleToDoublePrecisionPerfRatio) \
  X(cooperativeMultiDeviceLaunch, cudaDevAttrReserved96)
#define SAFE_NVCC_COMPAT_FIELD(name, attribute) int name;
#define SAFE_NVCC_COMPAT_ATTRIBUTE(name, attribute) attribute,

/* cudaDeviceProp ends in `int hostNumaMultinodeIpcSupported; int reserved[56];`. While it is read,
 * the first of those stands for this, which names the last eight reserved ints and leaves the rest
 * of the text to a struct of our own. Its name, size and offsets stay NVIDIA's, so objects built
 * with and without this header can pass it to each other. */
#define SAFE_NVCC_COMPAT_LAST_FIELDS                                  \
    hostNumaMultinodeIpcSupported;                                    \
    int reserved[48];                                                 \
    SAFE_NVCC_COMPAT_EACH_FIELD(SAFE_NVCC_COMPAT_FIELD)               \
  };                                                                  \
  struct __device_builtin__ safe_nvcc_replaced_fields {               \
    double start

/* Calls `old` if there are exactly `count` arguments, and `now` otherwise. */
#define SAFE_NVCC_COMPAT_CALL(count, old, now, ...) SAFE_NVCC_COMPAT_IF(count, old, now, __VA_ARGS__)(__VA_ARGS__)
/* The calls for a capture's state had three arguments, then six, and now have seven. */
#define SAFE_NVCC_COMPAT_CAPTURE_INFO(name, now, ...)  \
  SAFE_NVCC_COMPAT_CALL(3, safe_nvcc_older_##name,     \
                        SAFE_NVCC_COMPAT_IF(6, safe_nvcc_old_##name, now, __VA_ARGS__), __VA_ARGS__)
#define SAFE_NVCC_COMPAT_IF(count, old, now, ...) \
  SAFE_NVCC_COMPAT_PICK(SAFE_NVCC_COMPAT_AFTER_##count(__VA_ARGS__, SAFE_NVCC_COMPAT_MARK, ~, ~, ~, ~, ~, ~)(old), now)
#define SAFE_NVCC_COMPAT_AFTER_3(a, b, c, next, ...) next
#define SAFE_NVCC_COMPAT_AFTER_4(a, b, c, d, next, ...) next
#define SAFE_NVCC_COMPAT_AFTER_5(a, b, c, d, e, next, ...) next
#define SAFE_NVCC_COMPAT_AFTER_6(a, b, c, d, e, f, next, ...) next
#define SAFE_NVCC_COMPAT_MARK(old) ~, old
#define SAFE_NVCC_COMPAT_PICK(...) SAFE_NVCC_COMPAT_SECOND(__VA_ARGS__, ~)
#define SAFE_NVCC_COMPAT_SECOND(first, second, ...) second
/* clang-format on */

#define SAFE_NVCC_COMPAT_HELPER static __inline__ __attribute__((__unused__))

/* CHANGED defines an old signature of a function that still exists, and REMOVED a function that is
 * gone. A template loses to a plain function, and C lets a GNU inline function be defined again. */
#if defined(__cplusplus) && __cplusplus >= 201103L
#define SAFE_NVCC_COMPAT_CHANGED \
  template <class = void>        \
  SAFE_NVCC_COMPAT_HELPER
#else
#define SAFE_NVCC_COMPAT_CHANGED SAFE_NVCC_COMPAT_HELPER
#endif

#ifdef __cplusplus
#define SAFE_NVCC_COMPAT_REMOVED SAFE_NVCC_COMPAT_CHANGED
#define SAFE_NVCC_COMPAT_OVERLOAD(name) (name)
#define SAFE_NVCC_COMPAT_DEFAULT(value) = value
#define SAFE_NVCC_COMPAT_BEGIN extern "C++" {
#define SAFE_NVCC_COMPAT_END }
#ifndef SAFE_NVCC_COMPAT_HOST_PASS
SAFE_NVCC_COMPAT_BEGIN
/* An argument that any other overload matches better. */
template <class T>
struct safe_nvcc_last_choice {
  safe_nvcc_last_choice(T given) : value(given) {}
  operator T() const { return value; }
  T value;
};
SAFE_NVCC_COMPAT_END
#endif
#define SAFE_NVCC_COMPAT_LAST_CHOICE(type) safe_nvcc_last_choice<type>
#else
#define SAFE_NVCC_COMPAT_REMOVED extern __inline__ __attribute__((__gnu_inline__, __always_inline__))
#define SAFE_NVCC_COMPAT_OVERLOAD(name) safe_nvcc_old_##name
#define SAFE_NVCC_COMPAT_DEFAULT(value)
#define SAFE_NVCC_COMPAT_BEGIN
#define SAFE_NVCC_COMPAT_END
#define SAFE_NVCC_COMPAT_LAST_CHOICE(type) type
#endif

#endif /* SAFE_NVCC_COMPAT_H */

/* ---- The runtime API ---- */

#if defined(SAFE_NVCC_COMPAT_H) && !defined(SAFE_NVCC_COMPAT_RUNTIME) && \
    !defined(SAFE_NVCC_COMPAT_HOST_PASS) &&                              \
    (!defined(SAFE_NVCC_COMPAT_ON_DEMAND) || defined(SAFE_NVCC_COMPAT_WANTS_RUNTIME))
#if __has_include(<cuda_runtime_api.h>)
#define SAFE_NVCC_COMPAT_RUNTIME

#ifndef __DRIVER_TYPES_H__
#define SAFE_NVCC_COMPAT_CAME_FIRST
#endif
#define hostNumaMultinodeIpcSupported SAFE_NVCC_COMPAT_LAST_FIELDS
#ifdef __CUDACC__
#include <cuda_runtime.h>
#else
#include <cuda_runtime_api.h>
#endif
#undef hostNumaMultinodeIpcSupported

SAFE_NVCC_COMPAT_BEGIN

#if CUDART_VERSION >= 13000

#ifdef SAFE_NVCC_COMPAT_CAME_FIRST
/* Stops a build with a toolkit whose cudaDeviceProp ends in another way. */
typedef char safe_nvcc_compat_does_not_know_this_cudaDeviceProp
    [sizeof(struct safe_nvcc_replaced_fields) == sizeof(double) + 56 * sizeof(int) &&
             sizeof(((struct safe_nvcc_replaced_fields*)0)->reserved) >= 8 * sizeof(int)
         ? 1
         : -1];
#endif

/* Only our cudaGetDeviceProperties fills the restored fields, and it defines this symbol. safe-nvcc
 * makes a file that reads them without filling them refer to it: the link fails rather than they be 0. */
#define SAFE_NVCC_COMPAT_FILLER "safe_nvcc_compat_in_the_file_that_calls_cudaGetDeviceProperties"
#if defined(SAFE_NVCC_COMPAT_NEEDS_FILLER) && defined(__ELF__) && !defined(__CUDA_ARCH__)
__asm__(".pushsection .data\n.balign 8\n.dc.a " SAFE_NVCC_COMPAT_FILLER "\n.popsection");
#endif

SAFE_NVCC_COMPAT_HELPER cudaError_t safe_nvcc_cudaGetDeviceProperties(struct cudaDeviceProp* prop,
                                                                      int device) {
  const enum cudaDeviceAttr attributes[] = {SAFE_NVCC_COMPAT_EACH_FIELD(SAFE_NVCC_COMPAT_ATTRIBUTE)};
  const size_t count = sizeof attributes / sizeof attributes[0];
  const cudaError_t status = cudaGetDeviceProperties(prop, device);
  size_t i;
  for (i = 0; status == cudaSuccess && i < count; ++i) {
    /* By position, since this file may have read NVIDIA's struct before this header. */
    int* const field = (int*)(void*)(prop + 1) - count + i;
    if (cudaDeviceGetAttribute(field, attributes[i], device) != cudaSuccess) {
      *field = 0;
    }
  }
#ifdef __ELF__
  __asm__(".ifndef " SAFE_NVCC_COMPAT_FILLER "\n.pushsection .rodata\n.weak " SAFE_NVCC_COMPAT_FILLER
          "\n.type " SAFE_NVCC_COMPAT_FILLER ", \"object\"\n.size " SAFE_NVCC_COMPAT_FILLER
          ", 1\n" SAFE_NVCC_COMPAT_FILLER ": .byte 0\n.popsection\n.endif");
#endif
  return status;
}
#ifndef cudaGetDeviceProperties
#define cudaGetDeviceProperties safe_nvcc_cudaGetDeviceProperties
#endif

#ifndef cudaThreadSynchronize
SAFE_NVCC_COMPAT_REMOVED cudaError_t cudaThreadSynchronize(void) {
  return cudaDeviceSynchronize();
}
#endif
#ifndef cudaThreadExit
SAFE_NVCC_COMPAT_REMOVED cudaError_t cudaThreadExit(void) {
  return cudaDeviceReset();
}
#endif
#ifndef cudaThreadSetLimit
SAFE_NVCC_COMPAT_REMOVED cudaError_t cudaThreadSetLimit(enum cudaLimit limit, size_t value) {
  return cudaDeviceSetLimit(limit, value);
}
#endif
#ifndef cudaThreadGetLimit
SAFE_NVCC_COMPAT_REMOVED cudaError_t cudaThreadGetLimit(size_t* value, enum cudaLimit limit) {
  return cudaDeviceGetLimit(value, limit);
}
#endif
#ifndef cudaThreadSetCacheConfig
SAFE_NVCC_COMPAT_REMOVED cudaError_t cudaThreadSetCacheConfig(enum cudaFuncCache config) {
  return cudaDeviceSetCacheConfig(config);
}
#endif
#ifndef cudaThreadGetCacheConfig
SAFE_NVCC_COMPAT_REMOVED cudaError_t cudaThreadGetCacheConfig(enum cudaFuncCache* config) {
  return cudaDeviceGetCacheConfig(config);
}
#endif

/* These did nothing on a GPU that has doubles. */
#ifndef cudaSetDoubleForDevice
SAFE_NVCC_COMPAT_REMOVED cudaError_t cudaSetDoubleForDevice(double* value __attribute__((__unused__))) {
  return cudaSuccess;
}
#endif
#ifndef cudaSetDoubleForHost
SAFE_NVCC_COMPAT_REMOVED cudaError_t cudaSetDoubleForHost(double* value __attribute__((__unused__))) {
  return cudaSuccess;
}
#endif

SAFE_NVCC_COMPAT_HELPER struct cudaMemLocation safe_nvcc_runtime_location(int device) {
  struct cudaMemLocation location;
  __builtin_memset(&location, 0, sizeof location);
  location.type = device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice;
  location.id = device == cudaCpuDeviceId ? 0 : device;
  return location;
}

SAFE_NVCC_COMPAT_CHANGED cudaError_t SAFE_NVCC_COMPAT_OVERLOAD(cudaMemAdvise)(
    const void* memory, size_t size, enum cudaMemoryAdvise advice, SAFE_NVCC_COMPAT_LAST_CHOICE(int) device) {
  return (cudaMemAdvise)(memory, size, advice, safe_nvcc_runtime_location(device));
}

SAFE_NVCC_COMPAT_CHANGED cudaError_t SAFE_NVCC_COMPAT_OVERLOAD(cudaMemPrefetchAsync)(
    const void* memory, size_t size, SAFE_NVCC_COMPAT_LAST_CHOICE(int) device,
    cudaStream_t stream SAFE_NVCC_COMPAT_DEFAULT(0)) {
  return (cudaMemPrefetchAsync)(memory, size, safe_nvcc_runtime_location(device), 0, stream);
}

SAFE_NVCC_COMPAT_CHANGED cudaError_t SAFE_NVCC_COMPAT_OVERLOAD(cudaGraphGetEdges)(cudaGraph_t graph,
                                                                                  cudaGraphNode_t* from,
                                                                                  cudaGraphNode_t* to,
                                                                                  size_t* count) {
  return (cudaGraphGetEdges)(graph, from, to, NULL, count);
}

SAFE_NVCC_COMPAT_CHANGED cudaError_t SAFE_NVCC_COMPAT_OVERLOAD(cudaGraphNodeGetDependencies)(
    cudaGraphNode_t node, cudaGraphNode_t* others, size_t* count) {
  return (cudaGraphNodeGetDependencies)(node, others, NULL, count);
}

SAFE_NVCC_COMPAT_CHANGED cudaError_t SAFE_NVCC_COMPAT_OVERLOAD(cudaGraphNodeGetDependentNodes)(
    cudaGraphNode_t node, cudaGraphNode_t* others, size_t* count) {
  return (cudaGraphNodeGetDependentNodes)(node, others, NULL, count);
}

SAFE_NVCC_COMPAT_CHANGED cudaError_t SAFE_NVCC_COMPAT_OVERLOAD(cudaGraphAddDependencies)(
    cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to, size_t count) {
  return (cudaGraphAddDependencies)(graph, from, to, NULL, count);
}

SAFE_NVCC_COMPAT_CHANGED cudaError_t SAFE_NVCC_COMPAT_OVERLOAD(cudaGraphRemoveDependencies)(
    cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to, size_t count) {
  return (cudaGraphRemoveDependencies)(graph, from, to, NULL, count);
}

SAFE_NVCC_COMPAT_CHANGED cudaError_t SAFE_NVCC_COMPAT_OVERLOAD(cudaGraphAddNode)(
    cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* others, size_t count,
    struct cudaGraphNodeParams* params) {
  return (cudaGraphAddNode)(node, graph, others, NULL, count, params);
}

SAFE_NVCC_COMPAT_CHANGED cudaError_t SAFE_NVCC_COMPAT_OVERLOAD(cudaStreamGetCaptureInfo)(
    cudaStream_t stream, enum cudaStreamCaptureStatus* status, unsigned long long* id, cudaGraph_t* graph,
    const cudaGraphNode_t** nodes, size_t* count) {
  return (cudaStreamGetCaptureInfo)(stream, status, id, graph, nodes, NULL, count);
}

SAFE_NVCC_COMPAT_CHANGED cudaError_t SAFE_NVCC_COMPAT_OVERLOAD(cudaStreamUpdateCaptureDependencies)(
    cudaStream_t stream, cudaGraphNode_t* nodes, size_t count,
    SAFE_NVCC_COMPAT_LAST_CHOICE(unsigned int) flags SAFE_NVCC_COMPAT_DEFAULT(0U)) {
  return (cudaStreamUpdateCaptureDependencies)(stream, nodes, NULL, count, flags);
}

#ifndef cudaDevAttrCooperativeMultiDeviceLaunch
#define cudaDevAttrCooperativeMultiDeviceLaunch cudaDevAttrReserved96
#endif
#ifndef cudaDevAttrMaxTimelineSemaphoreInteropSupported
#define cudaDevAttrMaxTimelineSemaphoreInteropSupported cudaDevAttrTimelineSemaphoreInteropSupported
#endif

/* The newest version of each call took over the plain name. */
#define cudaGetDeviceProperties_v2 cudaGetDeviceProperties
#define cudaEventElapsedTime_v2 cudaEventElapsedTime
#define cudaMemAdvise_v2 cudaMemAdvise
#define cudaMemPrefetchAsync_v2 cudaMemPrefetchAsync
#define cudaGraphGetEdges_v2 cudaGraphGetEdges
#define cudaGraphNodeGetDependencies_v2 cudaGraphNodeGetDependencies
#define cudaGraphNodeGetDependentNodes_v2 cudaGraphNodeGetDependentNodes
#define cudaGraphAddDependencies_v2 cudaGraphAddDependencies
#define cudaGraphRemoveDependencies_v2 cudaGraphRemoveDependencies
#define cudaGraphAddNode_v2 cudaGraphAddNode
#define cudaStreamGetCaptureInfo_v2 cudaStreamGetCaptureInfo
#define cudaStreamGetCaptureInfo_v3 cudaStreamGetCaptureInfo
#define cudaStreamUpdateCaptureDependencies_v2 cudaStreamUpdateCaptureDependencies
#define cudaSignalExternalSemaphoresAsync_v2 cudaSignalExternalSemaphoresAsync
#define cudaWaitExternalSemaphoresAsync_v2 cudaWaitExternalSemaphoresAsync

#endif /* CUDART_VERSION >= 13000 */

#if CUDART_VERSION >= 12000

#if CUDART_VERSION < 13000 && defined(__CUDART_API_PER_THREAD_DEFAULT_STREAM)
#define cudaStreamGetCaptureInfo_v2 cudaStreamGetCaptureInfo_v2_ptsz
#endif
#define cudaTextureDesc_v2 cudaTextureDesc
#define cudaCreateTextureObject_v2 cudaCreateTextureObject
#define cudaGetTextureObjectTextureDesc_v2 cudaGetTextureObjectTextureDesc

SAFE_NVCC_COMPAT_HELPER struct cudaDeviceProp safe_nvcc_dont_care(void) {
  struct cudaDeviceProp prop;
  __builtin_memset(&prop, 0, sizeof prop);
  prop.major = prop.minor = -1;
#if CUDART_VERSION < 13000 || defined(SAFE_NVCC_COMPAT_CAME_FIRST)
  prop.deviceOverlap = -1;
#endif
  return prop;
}
#ifndef cudaDevicePropDontCare
#define cudaDevicePropDontCare safe_nvcc_dont_care()
#endif

/* For C++, cuda_runtime.h has these two as well. */
#if !defined(__cplusplus) || !defined(__CUDA_RUNTIME_H__)
SAFE_NVCC_COMPAT_CHANGED cudaError_t SAFE_NVCC_COMPAT_OVERLOAD(cudaGraphInstantiate)(
    cudaGraphExec_t* instance, cudaGraph_t graph, cudaGraphNode_t* error_node, char* log,
    SAFE_NVCC_COMPAT_LAST_CHOICE(size_t) log_size) {
  if (error_node) {
    *error_node = NULL;
  }
  if (log && log_size > 0) {
    *log = '\0';
  }
  return (cudaGraphInstantiate)(instance, graph, 0);
}

SAFE_NVCC_COMPAT_CHANGED cudaError_t SAFE_NVCC_COMPAT_OVERLOAD(cudaGraphExecUpdate)(
    cudaGraphExec_t instance, cudaGraph_t graph, cudaGraphNode_t* error_node,
    SAFE_NVCC_COMPAT_LAST_CHOICE(enum cudaGraphExecUpdateResult*) result) {
  cudaGraphExecUpdateResultInfo info = {cudaGraphExecUpdateError, NULL, NULL};
  const cudaError_t status = (cudaGraphExecUpdate)(instance, graph, &info);
  if (error_node) {
    *error_node = info.errorNode;
  }
  if (result) {
    *result = info.result;
  }
  return status;
}
#endif

#endif /* CUDART_VERSION >= 12000 */

/* C has neither overloads nor default arguments, so macros tell an old call from a new one. With a
 * default stream for each thread, CUDA's own macros first add _ptsz to some of the names. */
#if !defined(__cplusplus) && CUDART_VERSION >= 12000

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
SAFE_NVCC_COMPAT_HELPER cudaError_t safe_nvcc_old_cudaGetDriverEntryPoint(const char* name, void** function,
                                                                          unsigned long long flags) {
  const cudaError_t status = (cudaGetDriverEntryPoint)(name, function, flags, NULL);
  return status == cudaSuccess && !*function ? cudaErrorSymbolNotFound : status;
}
#pragma GCC diagnostic pop

SAFE_NVCC_COMPAT_HELPER cudaError_t safe_nvcc_older_cudaStreamGetCaptureInfo(
    cudaStream_t stream, enum cudaStreamCaptureStatus* status, unsigned long long* id) {
#if CUDART_VERSION >= 13000
  return (cudaStreamGetCaptureInfo)(stream, status, id, NULL, NULL, NULL, NULL);
#else
  return (cudaStreamGetCaptureInfo)(stream, status, id, NULL, NULL, NULL);
#endif
}

#ifndef cudaGraphInstantiate
#define cudaGraphInstantiate(...) \
  SAFE_NVCC_COMPAT_CALL(5, safe_nvcc_old_cudaGraphInstantiate, cudaGraphInstantiate, __VA_ARGS__)
#endif
#ifndef cudaGraphExecUpdate
#define cudaGraphExecUpdate(...) \
  SAFE_NVCC_COMPAT_CALL(4, safe_nvcc_old_cudaGraphExecUpdate, cudaGraphExecUpdate, __VA_ARGS__)
#endif
#ifndef cudaGetDriverEntryPoint
#define cudaGetDriverEntryPoint(...) \
  SAFE_NVCC_COMPAT_CALL(3, safe_nvcc_old_cudaGetDriverEntryPoint, cudaGetDriverEntryPoint, __VA_ARGS__)
#endif
#define cudaGetDriverEntryPoint_ptsz(...) \
  SAFE_NVCC_COMPAT_CALL(3, safe_nvcc_old_cudaGetDriverEntryPoint, cudaGetDriverEntryPoint_ptsz, __VA_ARGS__)

#if CUDART_VERSION < 13000
#ifndef cudaStreamGetCaptureInfo_v2
#define cudaStreamGetCaptureInfo_v2(...) \
  SAFE_NVCC_COMPAT_CALL(3, safe_nvcc_older_cudaStreamGetCaptureInfo, cudaStreamGetCaptureInfo_v2, __VA_ARGS__)
#endif
#define cudaStreamGetCaptureInfo_v2_ptsz(...)                                                          \
  SAFE_NVCC_COMPAT_CALL(3, safe_nvcc_older_cudaStreamGetCaptureInfo, cudaStreamGetCaptureInfo_v2_ptsz, \
                        __VA_ARGS__)
#else
#ifndef cudaStreamGetCaptureInfo
#define cudaStreamGetCaptureInfo(...) \
  SAFE_NVCC_COMPAT_CAPTURE_INFO(cudaStreamGetCaptureInfo, cudaStreamGetCaptureInfo, __VA_ARGS__)
#endif
#define cudaStreamGetCaptureInfo_ptsz(...) \
  SAFE_NVCC_COMPAT_CAPTURE_INFO(cudaStreamGetCaptureInfo, cudaStreamGetCaptureInfo_ptsz, __VA_ARGS__)
#ifndef cudaMemAdvise
#define cudaMemAdvise(memory, size, advice, ...)                \
  (__extension__ _Generic((__VA_ARGS__), struct cudaMemLocation \
                          : cudaMemAdvise, default              \
                          : safe_nvcc_old_cudaMemAdvise))(memory, size, advice, __VA_ARGS__)
#endif
#ifndef cudaMemPrefetchAsync
#define cudaMemPrefetchAsync(...) \
  SAFE_NVCC_COMPAT_CALL(4, safe_nvcc_old_cudaMemPrefetchAsync, cudaMemPrefetchAsync, __VA_ARGS__)
#endif
#define cudaMemPrefetchAsync_ptsz(...) \
  SAFE_NVCC_COMPAT_CALL(4, safe_nvcc_old_cudaMemPrefetchAsync, cudaMemPrefetchAsync_ptsz, __VA_ARGS__)
#ifndef cudaStreamUpdateCaptureDependencies
#define cudaStreamUpdateCaptureDependencies(...)                              \
  SAFE_NVCC_COMPAT_CALL(4, safe_nvcc_old_cudaStreamUpdateCaptureDependencies, \
                        cudaStreamUpdateCaptureDependencies, __VA_ARGS__)
#endif
#define cudaStreamUpdateCaptureDependencies_ptsz(...)                         \
  SAFE_NVCC_COMPAT_CALL(4, safe_nvcc_old_cudaStreamUpdateCaptureDependencies, \
                        cudaStreamUpdateCaptureDependencies_ptsz, __VA_ARGS__)
#ifndef cudaGraphGetEdges
#define cudaGraphGetEdges(...) \
  SAFE_NVCC_COMPAT_CALL(4, safe_nvcc_old_cudaGraphGetEdges, cudaGraphGetEdges, __VA_ARGS__)
#endif
#ifndef cudaGraphNodeGetDependencies
#define cudaGraphNodeGetDependencies(...)                                                            \
  SAFE_NVCC_COMPAT_CALL(3, safe_nvcc_old_cudaGraphNodeGetDependencies, cudaGraphNodeGetDependencies, \
                        __VA_ARGS__)
#endif
#ifndef cudaGraphNodeGetDependentNodes
#define cudaGraphNodeGetDependentNodes(...)                                                              \
  SAFE_NVCC_COMPAT_CALL(3, safe_nvcc_old_cudaGraphNodeGetDependentNodes, cudaGraphNodeGetDependentNodes, \
                        __VA_ARGS__)
#endif
#ifndef cudaGraphAddDependencies
#define cudaGraphAddDependencies(...) \
  SAFE_NVCC_COMPAT_CALL(4, safe_nvcc_old_cudaGraphAddDependencies, cudaGraphAddDependencies, __VA_ARGS__)
#endif
#ifndef cudaGraphRemoveDependencies
#define cudaGraphRemoveDependencies(...)                                                           \
  SAFE_NVCC_COMPAT_CALL(4, safe_nvcc_old_cudaGraphRemoveDependencies, cudaGraphRemoveDependencies, \
                        __VA_ARGS__)
#endif
#ifndef cudaGraphAddNode
#define cudaGraphAddNode(...) \
  SAFE_NVCC_COMPAT_CALL(5, safe_nvcc_old_cudaGraphAddNode, cudaGraphAddNode, __VA_ARGS__)
#endif
#endif

#endif /* !defined(__cplusplus) && CUDART_VERSION >= 12000 */

/* Device functions. Their names are common ones, so each is the last choice of any call. */
#if defined(__CUDACC__) && __cplusplus >= 201103L && CUDART_VERSION >= 12000
namespace safe_nvcc_compat {

template <class T>
struct safe_nvcc_any {
  __device__ safe_nvcc_any(T given) : value(given) {}
  T value;
};

/* Takes only what is promoted to T, so that it can tell signed from unsigned. */
template <class T>
struct safe_nvcc_just {
  template <class U, class = decltype(static_cast<T*>(static_cast<decltype(+U())*>(nullptr)))>
  __device__ safe_nvcc_just(U given) : value(given) {}
  T value;
};

/* clang-format off */
#define SAFE_NVCC_COMPAT_DEVICE template <class = void> static __inline__ __device__
#define SAFE_NVCC_COMPAT_PRODUCT(name, intrinsic, A, B, Result)                     \
  SAFE_NVCC_COMPAT_DEVICE Result name(safe_nvcc_just<A> a, safe_nvcc_just<B> b) {   \
    return intrinsic(a.value, b.value);                                             \
  }
#define SAFE_NVCC_COMPAT_HIGH_HALF(name, Signed, Unsigned)              \
  SAFE_NVCC_COMPAT_PRODUCT(name, __##name, Signed, Signed, Signed)      \
  SAFE_NVCC_COMPAT_PRODUCT(name, __u##name, Signed, Unsigned, Unsigned) \
  SAFE_NVCC_COMPAT_PRODUCT(name, __u##name, Unsigned, Signed, Unsigned) \
  SAFE_NVCC_COMPAT_PRODUCT(name, __u##name, Unsigned, Unsigned, Unsigned)
#define SAFE_NVCC_COMPAT_ROUNDING(name, From, To, usual)                               \
  SAFE_NVCC_COMPAT_DEVICE To name(safe_nvcc_any<From> a, cudaRoundMode mode = usual) { \
    return mode == cudaRoundNearest  ? __##name##_rn(a.value)                          \
           : mode == cudaRoundPosInf ? __##name##_ru(a.value)                          \
           : mode == cudaRoundMinInf ? __##name##_rd(a.value)                          \
                                     : __##name##_rz(a.value);                         \
  }
/* clang-format on */

#ifndef mulhi
SAFE_NVCC_COMPAT_HIGH_HALF(mulhi, int, unsigned)
#endif
#ifndef mul64hi
SAFE_NVCC_COMPAT_HIGH_HALF(mul64hi, long long, unsigned long long)
#endif
#ifndef float2int
SAFE_NVCC_COMPAT_ROUNDING(float2int, float, int, cudaRoundZero)
#endif
#ifndef float2uint
SAFE_NVCC_COMPAT_ROUNDING(float2uint, float, unsigned, cudaRoundZero)
#endif
#ifndef int2float
SAFE_NVCC_COMPAT_ROUNDING(int2float, int, float, cudaRoundNearest)
#endif
#ifndef uint2float
SAFE_NVCC_COMPAT_ROUNDING(uint2float, unsigned, float, cudaRoundNearest)
#endif
#ifndef mul24
SAFE_NVCC_COMPAT_DEVICE int mul24(safe_nvcc_any<int> a, safe_nvcc_any<int> b) {
  return __mul24(a.value, b.value);
}
#endif
#ifndef umul24
SAFE_NVCC_COMPAT_DEVICE unsigned umul24(safe_nvcc_any<unsigned> a, safe_nvcc_any<unsigned> b) {
  return __umul24(a.value, b.value);
}
#endif
#ifndef float_as_int
SAFE_NVCC_COMPAT_DEVICE int float_as_int(safe_nvcc_any<float> a) {
  return __float_as_int(a.value);
}
#endif
#ifndef int_as_float
SAFE_NVCC_COMPAT_DEVICE float int_as_float(safe_nvcc_any<int> a) {
  return __int_as_float(a.value);
}
#endif
#ifndef float_as_uint
SAFE_NVCC_COMPAT_DEVICE unsigned float_as_uint(safe_nvcc_any<float> a) {
  return __float_as_uint(a.value);
}
#endif
#ifndef uint_as_float
SAFE_NVCC_COMPAT_DEVICE float uint_as_float(safe_nvcc_any<unsigned> a) {
  return __uint_as_float(a.value);
}
#endif
#ifndef saturate
SAFE_NVCC_COMPAT_DEVICE float saturate(safe_nvcc_any<float> a) {
  return __saturatef(a.value);
}
#endif

} /* namespace safe_nvcc_compat */
using namespace safe_nvcc_compat;
#endif

SAFE_NVCC_COMPAT_END

#endif /* __has_include(<cuda_runtime_api.h>) */
#endif /* The runtime API */

/* ---- The driver API ---- */

#if defined(SAFE_NVCC_COMPAT_H) && !defined(SAFE_NVCC_COMPAT_ON_DEMAND)
#if __has_include(<cuda.h>) && defined(SAFE_NVCC_COMPAT_RUNTIME)
#include <cuda.h>
#endif
#endif

/* cuda.h turns each name into a versioned one, and the macros here are for those. Overloads would
 * break `decltype(&cuCtxCreate)`, which programs that load the driver by hand rely on. */
#if defined(SAFE_NVCC_COMPAT_H) && !defined(SAFE_NVCC_COMPAT_DRIVER) && defined(__cuda_cuda_h__)
#define SAFE_NVCC_COMPAT_DRIVER

SAFE_NVCC_COMPAT_BEGIN

#if CUDA_VERSION >= 12000

#define CU_DEVICE_ATTRIBUTE_CAN_USE_STREAM_MEM_OPS CU_DEVICE_ATTRIBUTE_CAN_USE_STREAM_MEM_OPS_V1
#define CU_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS_V2 CU_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS
#define CU_DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR_V2 CU_DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR

SAFE_NVCC_COMPAT_CHANGED CUresult safe_nvcc_old_cuGraphInstantiate(CUgraphExec* instance, CUgraph graph,
                                                                   CUgraphNode* error_node, char* log,
                                                                   size_t log_size) {
  if (error_node) {
    *error_node = NULL;
  }
  if (log && log_size > 0) {
    *log = '\0';
  }
  return cuGraphInstantiateWithFlags(instance, graph, 0);
}
#define cuGraphInstantiateWithFlags(...) \
  SAFE_NVCC_COMPAT_CALL(5, safe_nvcc_old_cuGraphInstantiate, cuGraphInstantiateWithFlags, __VA_ARGS__)

SAFE_NVCC_COMPAT_CHANGED CUresult safe_nvcc_old_cuGraphExecUpdate(CUgraphExec instance, CUgraph graph,
                                                                  CUgraphNode* error_node,
                                                                  CUgraphExecUpdateResult* result) {
  CUgraphExecUpdateResultInfo info = {CU_GRAPH_EXEC_UPDATE_ERROR, NULL, NULL};
  const CUresult status = cuGraphExecUpdate_v2(instance, graph, &info);
  if (error_node) {
    *error_node = info.errorNode;
  }
  if (result) {
    *result = info.result;
  }
  return status;
}
#define cuGraphExecUpdate_v2(...) \
  SAFE_NVCC_COMPAT_CALL(4, safe_nvcc_old_cuGraphExecUpdate, cuGraphExecUpdate_v2, __VA_ARGS__)

SAFE_NVCC_COMPAT_CHANGED CUresult safe_nvcc_old_cuGetProcAddress(const char* name, void** function,
                                                                 int version, cuuint64_t flags) {
  const CUresult status = cuGetProcAddress_v2(name, function, version, flags, NULL);
  return status == CUDA_SUCCESS && !*function ? CUDA_ERROR_NOT_FOUND : status;
}
#ifndef cuGetProcAddress_v2
#define cuGetProcAddress_v2(...) \
  SAFE_NVCC_COMPAT_CALL(4, safe_nvcc_old_cuGetProcAddress, cuGetProcAddress_v2, __VA_ARGS__)
#endif
#define cuGetProcAddress_v2_ptsz(...) \
  SAFE_NVCC_COMPAT_CALL(4, safe_nvcc_old_cuGetProcAddress, cuGetProcAddress_v2_ptsz, __VA_ARGS__)

SAFE_NVCC_COMPAT_CHANGED CUresult safe_nvcc_older_cuStreamGetCaptureInfo(CUstream stream,
                                                                         CUstreamCaptureStatus* status,
                                                                         cuuint64_t* id) {
#if CUDA_VERSION >= 13000
  return (cuStreamGetCaptureInfo)(stream, status, id, NULL, NULL, NULL, NULL);
#else
  return (cuStreamGetCaptureInfo)(stream, status, id, NULL, NULL, NULL);
#endif
}
#if CUDA_VERSION < 13000
#ifndef __CUDA_API_PER_THREAD_DEFAULT_STREAM
#undef cuStreamGetCaptureInfo_v2 /* cuda.h defines it as itself. */
#define cuStreamGetCaptureInfo_v2(...) \
  SAFE_NVCC_COMPAT_CALL(3, safe_nvcc_older_cuStreamGetCaptureInfo, cuStreamGetCaptureInfo_v2, __VA_ARGS__)
#endif
#define cuStreamGetCaptureInfo_v2_ptsz(...)                                                        \
  SAFE_NVCC_COMPAT_CALL(3, safe_nvcc_older_cuStreamGetCaptureInfo, cuStreamGetCaptureInfo_v2_ptsz, \
                        __VA_ARGS__)
#endif

#endif /* CUDA_VERSION >= 12000 */

#if CUDA_VERSION >= 13000

SAFE_NVCC_COMPAT_CHANGED CUresult safe_nvcc_old_cuCtxCreate(CUcontext* context, unsigned int flags,
                                                            CUdevice device) {
  return cuCtxCreate_v4(context, NULL, flags, device);
}
#ifndef cuCtxCreate_v2
SAFE_NVCC_COMPAT_REMOVED CUresult cuCtxCreate_v2(CUcontext* context, unsigned int flags, CUdevice device) {
  return cuCtxCreate_v4(context, NULL, flags, device);
}
#endif
#ifndef cuCtxCreate_v3
SAFE_NVCC_COMPAT_REMOVED CUresult cuCtxCreate_v3(CUcontext* context, CUexecAffinityParam* affinities,
                                                 int count, unsigned int flags, CUdevice device) {
  CUctxCreateParams params;
  __builtin_memset(&params, 0, sizeof params);
  params.execAffinityParams = affinities;
  params.numExecAffinityParams = count;
  return cuCtxCreate_v4(context, count > 0 ? &params : NULL, flags, device);
}
#endif
#define cuCtxCreate_v4(...) SAFE_NVCC_COMPAT_CALL(3, safe_nvcc_old_cuCtxCreate, cuCtxCreate_v4, __VA_ARGS__)

SAFE_NVCC_COMPAT_HELPER CUmemLocation safe_nvcc_driver_location(CUdevice device) {
  CUmemLocation location;
  __builtin_memset(&location, 0, sizeof location);
  location.type = device == CU_DEVICE_CPU ? CU_MEM_LOCATION_TYPE_HOST : CU_MEM_LOCATION_TYPE_DEVICE;
  location.id = device == CU_DEVICE_CPU ? 0 : device;
  return location;
}

/* Only a type tells its signatures apart. */
SAFE_NVCC_COMPAT_CHANGED CUresult SAFE_NVCC_COMPAT_OVERLOAD(cuMemAdvise_v2)(
    CUdeviceptr memory, size_t size, CUmem_advise advice, SAFE_NVCC_COMPAT_LAST_CHOICE(CUdevice) device) {
  return cuMemAdvise_v2(memory, size, advice, safe_nvcc_driver_location(device));
}
#ifndef __cplusplus
#define cuMemAdvise_v2(memory, size, advice, ...)      \
  (__extension__ _Generic((__VA_ARGS__), CUmemLocation \
                          : cuMemAdvise_v2, default    \
                          : safe_nvcc_old_cuMemAdvise_v2))(memory, size, advice, __VA_ARGS__)
#endif

SAFE_NVCC_COMPAT_CHANGED CUresult safe_nvcc_old_cuMemPrefetchAsync(CUdeviceptr memory, size_t size,
                                                                   CUdevice device, CUstream stream) {
  return (cuMemPrefetchAsync)(memory, size, safe_nvcc_driver_location(device), 0, stream);
}
#define cuMemPrefetchAsync_v2(...) \
  SAFE_NVCC_COMPAT_CALL(4, safe_nvcc_old_cuMemPrefetchAsync, cuMemPrefetchAsync_v2, __VA_ARGS__)
#define cuMemPrefetchAsync_v2_ptsz(...) \
  SAFE_NVCC_COMPAT_CALL(4, safe_nvcc_old_cuMemPrefetchAsync, cuMemPrefetchAsync_v2_ptsz, __VA_ARGS__)

SAFE_NVCC_COMPAT_CHANGED CUresult safe_nvcc_old_cuGraphGetEdges(CUgraph graph, CUgraphNode* from,
                                                                CUgraphNode* to, size_t* count) {
  return cuGraphGetEdges_v2(graph, from, to, NULL, count);
}
#define cuGraphGetEdges_v2(...) \
  SAFE_NVCC_COMPAT_CALL(4, safe_nvcc_old_cuGraphGetEdges, cuGraphGetEdges_v2, __VA_ARGS__)

SAFE_NVCC_COMPAT_CHANGED CUresult safe_nvcc_old_cuGraphNodeGetDependencies(CUgraphNode node,
                                                                           CUgraphNode* others,
                                                                           size_t* count) {
  return cuGraphNodeGetDependencies_v2(node, others, NULL, count);
}
#define cuGraphNodeGetDependencies_v2(...)                                                          \
  SAFE_NVCC_COMPAT_CALL(3, safe_nvcc_old_cuGraphNodeGetDependencies, cuGraphNodeGetDependencies_v2, \
                        __VA_ARGS__)

SAFE_NVCC_COMPAT_CHANGED CUresult safe_nvcc_old_cuGraphNodeGetDependentNodes(CUgraphNode node,
                                                                             CUgraphNode* others,
                                                                             size_t* count) {
  return cuGraphNodeGetDependentNodes_v2(node, others, NULL, count);
}
#define cuGraphNodeGetDependentNodes_v2(...)                                                            \
  SAFE_NVCC_COMPAT_CALL(3, safe_nvcc_old_cuGraphNodeGetDependentNodes, cuGraphNodeGetDependentNodes_v2, \
                        __VA_ARGS__)

SAFE_NVCC_COMPAT_CHANGED CUresult safe_nvcc_old_cuGraphAddDependencies(CUgraph graph, const CUgraphNode* from,
                                                                       const CUgraphNode* to, size_t count) {
  return cuGraphAddDependencies_v2(graph, from, to, NULL, count);
}
#define cuGraphAddDependencies_v2(...) \
  SAFE_NVCC_COMPAT_CALL(4, safe_nvcc_old_cuGraphAddDependencies, cuGraphAddDependencies_v2, __VA_ARGS__)

SAFE_NVCC_COMPAT_CHANGED CUresult safe_nvcc_old_cuGraphRemoveDependencies(CUgraph graph,
                                                                          const CUgraphNode* from,
                                                                          const CUgraphNode* to,
                                                                          size_t count) {
  return cuGraphRemoveDependencies_v2(graph, from, to, NULL, count);
}
#define cuGraphRemoveDependencies_v2(...) \
  SAFE_NVCC_COMPAT_CALL(4, safe_nvcc_old_cuGraphRemoveDependencies, cuGraphRemoveDependencies_v2, __VA_ARGS__)

SAFE_NVCC_COMPAT_CHANGED CUresult safe_nvcc_old_cuGraphAddNode(CUgraphNode* node, CUgraph graph,
                                                               const CUgraphNode* others, size_t count,
                                                               CUgraphNodeParams* params) {
  return cuGraphAddNode_v2(node, graph, others, NULL, count, params);
}
#define cuGraphAddNode_v2(...) \
  SAFE_NVCC_COMPAT_CALL(5, safe_nvcc_old_cuGraphAddNode, cuGraphAddNode_v2, __VA_ARGS__)

SAFE_NVCC_COMPAT_CHANGED CUresult safe_nvcc_old_cuStreamUpdateCaptureDependencies(CUstream stream,
                                                                                  CUgraphNode* nodes,
                                                                                  size_t count,
                                                                                  unsigned int flags) {
  return (cuStreamUpdateCaptureDependencies)(stream, nodes, NULL, count, flags);
}
#define cuStreamUpdateCaptureDependencies_v2(...)                           \
  SAFE_NVCC_COMPAT_CALL(4, safe_nvcc_old_cuStreamUpdateCaptureDependencies, \
                        cuStreamUpdateCaptureDependencies_v2, __VA_ARGS__)
#define cuStreamUpdateCaptureDependencies_v2_ptsz(...)                      \
  SAFE_NVCC_COMPAT_CALL(4, safe_nvcc_old_cuStreamUpdateCaptureDependencies, \
                        cuStreamUpdateCaptureDependencies_v2_ptsz, __VA_ARGS__)

SAFE_NVCC_COMPAT_CHANGED CUresult safe_nvcc_old_cuStreamGetCaptureInfo(CUstream stream,
                                                                       CUstreamCaptureStatus* status,
                                                                       cuuint64_t* id, CUgraph* graph,
                                                                       const CUgraphNode** nodes,
                                                                       size_t* count) {
  return (cuStreamGetCaptureInfo)(stream, status, id, graph, nodes, NULL, count);
}
#define cuStreamGetCaptureInfo_v2 cuStreamGetCaptureInfo
#define cuStreamGetCaptureInfo_v3(...) \
  SAFE_NVCC_COMPAT_CAPTURE_INFO(cuStreamGetCaptureInfo, cuStreamGetCaptureInfo_v3, __VA_ARGS__)
#define cuStreamGetCaptureInfo_v3_ptsz(...) \
  SAFE_NVCC_COMPAT_CAPTURE_INFO(cuStreamGetCaptureInfo, cuStreamGetCaptureInfo_v3_ptsz, __VA_ARGS__)

#endif /* CUDA_VERSION >= 13000 */

SAFE_NVCC_COMPAT_END

#endif /* The driver API */

/* ---- Thrust ---- */

#if defined(SAFE_NVCC_COMPAT_H) && !defined(SAFE_NVCC_COMPAT_THRUST) && defined(THRUST_NAMESPACE_BEGIN) && \
    defined(THRUST_VERSION)
#if THRUST_VERSION >= 300000 && __cplusplus >= 201703L
#define SAFE_NVCC_COMPAT_THRUST

/* What a project itself declares in namespace thrust hides these. */
THRUST_NAMESPACE_BEGIN
namespace safe_nvcc_functors {

template <class Argument, class Result>
struct unary_function {
  using argument_type = Argument;
  using result_type = Result;
};

template <class First, class Second, class Result>
struct binary_function {
  using first_argument_type = First;
  using second_argument_type = Second;
  using result_type = Result;
};

template <class T = void>
struct identity : unary_function<T, T> {
  _CCCL_HOST_DEVICE constexpr const T& operator()(const T& value) const { return value; }
  _CCCL_HOST_DEVICE constexpr T& operator()(T& value) const { return value; }
  _CCCL_HOST_DEVICE constexpr T&& operator()(T&& value) const { return static_cast<T&&>(value); }
};

template <>
struct identity<void> {
  template <class T>
  _CCCL_HOST_DEVICE constexpr T&& operator()(T&& value) const {
    return static_cast<T&&>(value);
  }
};

} /* namespace safe_nvcc_functors */
using namespace safe_nvcc_functors;
THRUST_NAMESPACE_END

#endif
#endif /* Thrust */
