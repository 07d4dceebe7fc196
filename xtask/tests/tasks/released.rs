//! `cargo xtask released`.

use xtask::released::{check, losses};

use crate::support::root;

#[test]
fn rust_api_has_all_that_the_release_had() {
    assert_eq!(check(root()).unwrap(), [""; 0]);
}

#[test]
fn change_is_a_loss_and_an_addition_is_not() {
    let old = "A implements Clone, Send\nA::f(u8)\nA::g()\n";
    assert_eq!(losses(old, "A implements Clone, Debug, Send\nA::f(u8)\nA::g()\nA::h()\n"), [""; 0]);
    assert_eq!(
        losses(old, "A implements Clone, !Send\nA::f(u16)\n"),
        ["A implements Send", "A::f(u8)", "A::g()"]
    );
}
