//! End-to-end tests: the real binary, real git and real components, in a sealed environment.

mod embedded_gates;
mod support;
