//! The graph that each method of `fixtures/Cases.java` becomes. `cargo insta review` shows and accepts changes.

mod support;

use insta::assert_snapshot;
use support::Fake;

#[test]
fn constants_fold_and_equal_values_merge() {
    assert_snapshot!(Fake::default().optimize("folding"), @"");
}

#[test]
fn a_field_is_checked_and_read_once() {
    assert_snapshot!(Fake::default().optimize("repeatedLoads"), @"");
}

#[test]
fn a_call_may_change_any_field() {
    assert_snapshot!(Fake::default().optimize("loadsAroundACall"), @"");
}

#[test]
fn a_store_may_change_only_its_own_field() {
    assert_snapshot!(Fake::default().optimize("loadsAroundAStore"), @"");
}

#[test]
fn only_an_index_that_may_be_out_of_range_is_checked() {
    assert_snapshot!(Fake::default().optimize("maskedIndex"), @"");
}

#[test]
fn an_untaken_branch_becomes_a_guard_that_teaches_a_range() {
    assert_snapshot!(format!("{:#}", Fake::default().optimize("pruning")), @"");
}

#[test]
fn an_inlined_predicate_branches_straight_to_its_targets() {
    assert_snapshot!(Fake::default().optimize("threading"), @"");
}

#[test]
fn a_single_receiver_is_guarded_and_inlined() {
    assert_snapshot!(Fake::default().optimize("receivers"), @"");
}

#[test]
fn many_receivers_go_through_the_table() {
    assert_snapshot!(Fake { megamorphic: true, ..Fake::default() }.optimize("receivers"), @"");
}

#[test]
fn a_type_test_removes_the_cast_and_binds_the_call() {
    assert_snapshot!(Fake::default().optimize("casts"), @"");
}

#[test]
fn confined_objects_exist_only_in_frame_states() {
    assert_snapshot!(format!("{:#}", Fake::default().optimize("confined")), @"");
}

#[test]
fn a_returned_object_is_allocated() {
    assert_snapshot!(Fake::default().optimize("escaping"), @"");
}

#[test]
fn checks_loads_and_the_poll_leave_a_counted_loop() {
    assert_snapshot!(Fake::default().optimize("invariant"), @"");
}

#[test]
fn checks_stay_once_hoisting_them_has_failed() {
    assert_snapshot!(Fake { hoisting_failed: true, ..Fake::default() }.optimize("invariant"), @"");
}

#[test]
fn what_is_conditional_stored_to_or_uncounted_stays_in_its_loop() {
    assert_snapshot!(Fake::default().optimize("variant"), @"");
}
