//! Property tests that try the same cases every time.

use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngSeed, TestRunner, contextualize_config};

/// Runs `test` on `cases` values, and shrinks the first one that makes it panic.
/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` choose more cases, or others.
pub fn for_all<S: Strategy>(cases: u32, strategy: S, test: impl Fn(S::Value)) {
    let config = contextualize_config(Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        max_shrink_iters: 300,
        failure_persistence: None,
        ..Config::default()
    });
    let result = TestRunner::new(config).run(&strategy, |value| {
        test(value);
        Ok(())
    });
    result.unwrap_or_else(|failure| panic!("{failure}"));
}
