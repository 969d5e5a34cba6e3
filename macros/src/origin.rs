//! Whose function is being expanded, which decides what is checked and which copies of it are made.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    User,
    /// One of warpsmith's own functions.
    Library,
    /// One of warpsmith's own functions that only panics on the host.
    DeviceOnly,
    /// warpsmith's version of a std method, which needs no plain function.
    Mirror,
}
