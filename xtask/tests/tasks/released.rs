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

#[test]
fn marker_of_a_call_is_a_loss_only_where_a_program_must_name_it() {
    let old = "Call<'a, T>::f(self)\ng() -> Call<'a, u8>\n";
    assert_eq!(losses(old, "Call<'a, T, Op>::f(self)\ng() -> Call<'a, u8>\n"), [""; 0]);
    assert_eq!(
        losses(old, "Call<'a, T, Op>::f(self)\ng() -> Call<'a, u8, G>\n"),
        ["g() -> Call<'a, u8>"]
    );
}
