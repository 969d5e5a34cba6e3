namespace ws {
// A bare array parameter would be a pointer.
template <class T> struct ByValue {
    T value;
};
}
