// NVRTC has no `offsetof`.
#ifdef __CUDACC_RTC__
#define WS_OFFSET(T, field) __INTADDR__(&((T*)0)->field)
#else
#define WS_OFFSET(T, field) __builtin_offsetof(T, field)
#endif
