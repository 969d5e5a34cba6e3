typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef signed char i8;
typedef short i16;
typedef int i32;
typedef long long i64;

namespace ws {
// Where a launch reports its first fault.
struct Fault {
    struct FaultRecord* record;
    u64 tag;
};
}
