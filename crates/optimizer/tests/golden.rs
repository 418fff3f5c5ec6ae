//! The graph that each method of `fixtures/Cases.java` becomes. `cargo insta review` shows and accepts changes.

mod support;

use insta::assert_snapshot;
use support::Fake;

#[test]
fn constants_fold_and_equal_values_merge() {
    assert_snapshot!(Fake::default().optimize("folding"), @"
    b0:
      v0 = Param(0)
      v1 = Add v0, 5
      v2 = Shl v1, 3
      Return v2
    ");
}

#[test]
fn a_field_is_checked_and_read_once() {
    assert_snapshot!(Fake::default().optimize("repeatedLoads"), @"
    b0:
      v0 = Param(0)
      Guard !Eq v0, null
      v1 = Load Field.I32+8 v0
      v2 = Load Field.I32+12 v0
      v3 = Add v1, v2
      v4 = Add v1, v3
      Return v4
    ");
}

#[test]
fn a_call_may_change_any_field() {
    assert_snapshot!(Fake::default().optimize("loadsAroundACall"), @"
    b0:
      v0 = Param(0)
      Guard !Eq v0, null
      v1 = Load Field.I32+8 v0
      Call method102
      v2 = Load Field.I32+8 v0
      v3 = Add v1, v2
      Return v3
    ");
}

#[test]
fn a_store_may_change_only_its_own_field() {
    assert_snapshot!(Fake::default().optimize("loadsAroundAStore"), @"
    b0:
      v0 = Param(0)
      v1 = Param(1)
      Guard !Eq v0, null
      v2 = Load Field.I32+8 v0
      v3 = Load Field.I32+12 v0
      v4 = Add v2, v3
      Guard !Eq v1, null
      Store Field.I32+8 v1, 1
      v5 = Load Field.I32+8 v0
      v6 = Add v4, v5
      v7 = Add v3, v6
      Return v7
    ");
}

#[test]
fn only_an_index_that_may_be_out_of_range_is_checked() {
    assert_snapshot!(Fake::default().optimize("maskedIndex"), @"
    b0:
      v0 = Param(0)
      v1 = NewArray(I32) class5, 16
      v2 = And v0, 15
      v3 = Load Element.I32+12 v1, v2
      v4 = And v0, 31
      Guard Below v4, 16
      v5 = Load Element.I32+12 v1, v4
      v6 = Add v3, v5
      Return v6
    ");
}

#[test]
fn an_untaken_branch_becomes_a_guard_that_teaches_a_range() {
    assert_snapshot!(format!("{:#}", Fake::default().optimize("pruning")), @"
    b0: x1.00
      v0 = Param(0)
      Guard !Lt v0, 0 @1[v0, v0]
      v1 = Shr v0, 2
      Return v1
    ");
}

#[test]
fn an_inlined_predicate_branches_straight_to_its_targets() {
    assert_snapshot!(Fake::default().optimize("threading"), @"
    b0:
      v0 = Param(0)
      Guard !Eq v0, null
      v1 = Load Field.I32+8 v0
      Branch !Eq v1, 0 -> b4, b1
    b1:
      v2 = Load Field.I32+12 v0
      Branch !Eq v2, 0 -> b3, b2
    b2:
      Return 7
    b3:
      Jump -> b5
    b4:
      Jump -> b5
    b5:
      Return 9
    ");
}

#[test]
fn a_single_receiver_is_guarded_and_inlined() {
    assert_snapshot!(Fake::default().optimize("receivers"), @"
    b0:
      v0 = Param(0)
      Guard !Eq v0, null
      v1 = ClassOf v0
      Guard Eq v1, class4
      Return 4
    ");
}

#[test]
fn many_receivers_go_through_the_table() {
    assert_snapshot!(Fake { megamorphic: true, ..Fake::default() }.optimize("receivers"), @"
    b0:
      v0 = Param(0)
      Guard !Eq v0, null
      v1 = ClassOf v0
      v2 = Load Immutable.Address+-4 v1
      v3 = Call v2, v0
      Return v3
    ");
}

#[test]
fn a_type_test_removes_the_cast_and_binds_the_call() {
    assert_snapshot!(Fake::default().optimize("casts"), @"
    b0:
      v0 = Param(0)
      Guard !Eq v0, null
      v1 = ClassOf v0
      Branch Subclass(Display(2)) v1, class4 -> b1, b2
    b1:
      Return 4
    b2:
      Return -1
    ");
}

#[test]
fn confined_objects_exist_only_in_frame_states() {
    assert_snapshot!(format!("{:#}", Fake::default().optimize("confined")), @"
    b0: x1.00
      v0 = Param(0)
      v1 = Param(1)
      Call method102 @23[v0, v1, virtual] {virtual, v0, v1, virtual, virtual, v1, v0}
      Guard !Eq v0, v1 @28[_, _, virtual, v0, v1] {virtual, v0, v1, virtual, virtual, v1, v0}
      v2 = Sub v0, v1
      Return v2
    ");
}

#[test]
fn a_returned_object_is_allocated() {
    assert_snapshot!(Fake::default().optimize("escaping"), @"
    b0:
      v0 = Param(0)
      v1 = New class2
      Store Field.I32+8 v1, v0
      Return v1
    ");
}

#[test]
fn checks_loads_and_the_poll_leave_a_counted_loop() {
    assert_snapshot!(Fake::default().optimize("invariant"), @"
    b0:
      v0 = Param(0)
      v1 = Param(1)
      v2 = Param(2)
      Guard !Eq v1, null
      v3 = Length v1
      Guard !Eq v0, null
      v4 = Load Field.I32+8 v0
      v5 = Convert v2
      v6 = Sub -1, v5
      v7 = Convert v3
      v8 = Add v6, v7
      Guard !Lt v8, 0
      Jump -> b1
    b1:
      v9 = Phi 0, v14
      v10 = Phi 0, v11
      Branch !Lt v10, v2 -> b3, b2
    b2:
      v11 = Add v10, 1
      v12 = Load Element.I32+12 v1, v11
      v13 = Mul v12, v4
      v14 = Add v9, v13
      Jump -> b1
    b3:
      Return v9
    ");
}

#[test]
fn checks_stay_once_hoisting_them_has_failed() {
    assert_snapshot!(Fake { hoisting_failed: true, ..Fake::default() }.optimize("invariant"), @"
    b0:
      v0 = Param(0)
      v1 = Param(1)
      v2 = Param(2)
      Jump -> b1
    b1:
      v3 = Phi 0, v10
      v4 = Phi 0, v5
      Branch !Lt v4, v2 -> b3, b2
    b2:
      v5 = Add v4, 1
      Guard !Eq v1, null
      v6 = Length v1
      Guard Below v5, v6
      v7 = Load Element.I32+12 v1, v5
      Guard !Eq v0, null
      v8 = Load Field.I32+8 v0
      v9 = Mul v7, v8
      v10 = Add v3, v9
      Jump -> b1
    b3:
      Return v3
    ");
}

#[test]
fn what_is_conditional_stored_to_or_uncounted_stays_in_its_loop() {
    assert_snapshot!(Fake::default().optimize("variant"), @"
    b0:
      v0 = Param(0)
      v1 = Param(1)
      v2 = Param(2)
      v3 = Param(3)
      Guard !Eq v2, null
      v4 = Length v2
      Guard !Eq v1, null
      Jump -> b1
    b1:
      v5 = Phi 0, v9
      v6 = Phi 0, v13
      Poll
      Branch Eq v3, v6 -> b6, b2
    b2:
      Branch Eq v0, null -> b4, b3
    b3:
      v7 = Load Field.I32+12 v0
      v8 = Add v5, v7
      Jump -> b5
    b4:
      Jump -> b5
    b5:
      v9 = Phi v5, v8
      Guard Below v6, v4
      v10 = Load Element.I32+12 v2, v6
      v11 = Load Field.I32+8 v1
      v12 = Add v10, v11
      Store Field.I32+8 v1, v12
      v13 = Add v6, 1
      Jump -> b1
    b6:
      Return v5
    ");
}
