//! The procedural macros of warpsmith.
