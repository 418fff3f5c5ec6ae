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
      Return 9
    b4:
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
fn a_volatile_store_needs_no_fence_until_its_object_is_published() {
    assert_snapshot!(Fake::default().optimize("volatileStores"), @"
    b0:
      v0 = Param(0)
      v1 = Param(1)
      v2 = New class2
      Store Field.I32+20 v2, v1
      Guard !Eq v0, null
      StoreAndMark Field.Ref+16 v0, v2
      Store Raw.I32+20 v2, v1
      Fence { full: true }
      Return v2
    ");
}

#[test]
fn checks_and_loads_leave_a_counted_loop() {
    assert_snapshot!(Fake::default().optimize("invariant"), @"
    b0:
      v0 = Param(0)
      v1 = Param(1)
      v2 = Param(2)
      Guard !Eq v1, null
      v3 = Length v1
      Guard !Eq v0, null
      v4 = Load Field.I32+8 v0
      Guard Lt v2, v3
      Jump -> b1
    b1:
      v5 = Phi 0, v10
      v6 = Phi 0, v7
      Poll
      Branch !Lt v6, v2 -> b3, b2
    b2:
      v7 = Add v6, 1
      v8 = Load Element.I32+12 v1, v7
      v9 = Mul v8, v4
      v10 = Add v5, v9
      Jump -> b1
    b3:
      Return v5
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
      Poll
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
fn what_is_conditional_or_uncounted_stays_in_its_loop() {
    assert_snapshot!(Fake::default().optimize("variant"), @"
    b0:
      v0 = Param(0)
      v1 = Param(1)
      v2 = Param(2)
      v3 = Param(3)
      Guard !Eq v2, null
      v4 = Length v2
      Guard !Eq v1, null
      v5 = Load Field.I32+8 v1
      Jump -> b1
    b1:
      v6 = Phi v5, v13
      v7 = Phi 0, v11
      v8 = Phi 0, v14
      Poll
      Branch Eq v3, v8 -> b6, b2
    b2:
      Branch Eq v0, null -> b4, b3
    b3:
      v9 = Load Field.I32+12 v0
      v10 = Add v7, v9
      Jump -> b5
    b4:
      Jump -> b5
    b5:
      v11 = Phi v7, v10
      Guard Below v8, v4
      v12 = Load Element.I32+12 v2, v8
      v13 = Add v12, v6
      Store Field.I32+8 v1, v13
      v14 = Add v8, 1
      Jump -> b1
    b6:
      Return v7
    ");
}

#[test]
fn an_unpredictable_choice_becomes_a_selection() {
    assert_snapshot!(Fake::taking(500).optimize("choosing"), @"
    b0:
      v0 = Param(0)
      v1 = Param(1)
      v2 = Min v0, v1
      Jump -> b1
    b1:
      Jump -> b2
    b2:
      v3 = Add v1, 1
      v4 = Select !Eq v0, 7, 3, v3
      Jump -> b3
    b3:
      Jump -> b4
    b4:
      v5 = Add v2, v4
      Return v5
    ");
}

#[test]
fn a_predictable_choice_stays_a_branch() {
    assert!(!Fake::taking(10).optimize("choosing").to_string().contains("Select"));
}

#[test]
fn objects_that_meet_become_phis_of_their_fields() {
    assert_snapshot!(Fake::default().optimize("merging"), @"
    b0:
      v0 = Param(0)
      v1 = Param(1)
      Branch !Lt v0, v1 -> b2, b1
    b1:
      Jump -> b3
    b2:
      Jump -> b3
    b3:
      v2 = Phi v0, 2
      v3 = Phi 1, v1
      v4 = Mul v2, v3
      Return v4
    ");
}

#[test]
fn an_object_that_outlives_its_merge_is_allocated() {
    assert_eq!(Fake::default().optimize("aliasing").to_string().matches("New").count(), 2);
}

#[test]
fn a_box_that_a_loop_carries_exists_only_in_frame_states() {
    assert_snapshot!(format!("{:#}", Fake::default().optimize("boxing")), @"
    b0: x1.00
      v0 = Param(0)
      Jump -> b1
    b1: x10.00
      v1 = Phi 0, v2
      Poll @5[v0, virtual] {virtual, v1, 0}
      Branch Eq v0, v1 -> b5, b2
    b2: x9.00
      v2 = Add v1, 3
      Jump -> b3
    b3: x9.00
      Jump -> b4
    b4: x9.00
      Jump -> b1
    b5: x1.00
      Return v1
    ");
}

#[test]
fn a_debugger_gets_real_boxes() {
    let graph = Fake { is_debugged: true, ..Fake::default() }.optimize("boxing").to_string();
    assert!(graph.contains("New") && !graph.contains("Box"), "{graph}");
}

#[test]
fn a_confined_objects_lock_is_only_counted() {
    assert_snapshot!(format!("{:#}", Fake::default().optimize("lockingAlone")), @"
    b0: x1.00
      v0 = Param(0)
      Guard !Eq v0, 0 @18[_, virtual, virtual, _, virtual, 7, v0] {virtual, v0, 1, 0}
      v1 = Div 7, v0
      Call method102 @32[_, virtual, _, _] {virtual, v0, 0, v1}
      Return v1
    ");
}

#[test]
fn a_lock_that_holds_another_stays() {
    assert_eq!(Fake::default().optimize("lockingBoth").to_string().matches("Unlock").count(), 2);
}

#[test]
fn a_monitor_that_is_entered_again_at_once_is_kept() {
    assert_snapshot!(Fake::default().optimize("lockingTwice"), @"
    b0:
      v0 = Param(0)
      Guard !Eq v0, null
      Lock v0
      Store Field.I32+8 v0, 1
      Store Field.I32+12 v0, 2
      Unlock
      Return _
    ");
}

#[test]
fn a_long_loop_is_unrolled_and_polls_between_strips() {
    assert_snapshot!(Fake::taking(10).optimize("invariant"), @"
    b0:
      v0 = Param(0)
      v1 = Param(1)
      v2 = Param(2)
      Guard !Eq v1, null
      v3 = Length v1
      Guard !Eq v0, null
      v4 = Load Field.I32+8 v0
      Guard Lt v2, v3
      v5 = Max v2, -2147483645
      v6 = Add v5, -3
      Branch Lt 0, v6 -> b1, b8
    b1:
      Jump -> b2
    b2:
      v7 = Phi 0, v26
      v8 = Phi 0, v23
      v9 = Add v8, 4096
      v10 = Min v9, v6
      Jump -> b3
    b3:
      v11 = Phi v7, v26
      v12 = Phi v8, v23
      v13 = Add v12, 1
      v14 = Load Element.I32+12 v1, v13
      v15 = Mul v14, v4
      v16 = Add v11, v15
      v17 = Load Element.I32+16 v1, v13
      v18 = Mul v17, v4
      v19 = Add v16, v18
      v20 = Load Element.I32+20 v1, v13
      v21 = Mul v20, v4
      v22 = Add v19, v21
      v23 = Add v12, 4
      v24 = Load Element.I32+24 v1, v13
      v25 = Mul v24, v4
      v26 = Add v22, v25
      Branch Lt v23, v10 -> b4, b5
    b4:
      Jump -> b3
    b5:
      Branch Lt v23, v6 -> b7, b6
    b6:
      Jump -> b9
    b7:
      Poll
      Jump -> b2
    b8:
      Jump -> b9
    b9:
      v27 = Phi v26, 0
      v28 = Phi v23, 0
      Jump -> b10
    b10:
      v29 = Phi v27, v34
      v30 = Phi v28, v31
      Branch !Lt v30, v2 -> b12, b11
    b11:
      v31 = Add v30, 1
      v32 = Load Element.I32+12 v1, v31
      v33 = Mul v32, v4
      v34 = Add v29, v33
      Jump -> b10
    b12:
      Return v29
    ");
}

#[test]
fn a_map_and_a_sum_run_in_vectors_unless_the_arrays_overlap() {
    assert_snapshot!(Fake { vector_bytes: 32, ..Fake::default() }.optimize("mapping"), @"
    b0:
      v0 = Param(0)
      v1 = Param(1)
      Guard !Eq v0, null
      v2 = Length v0
      Guard !Eq v1, null
      v3 = Length v1
      v4 = Convert v3
      v5 = Convert v2
      v6 = Sub v4, v5
      Guard !Lt v6, -1
      Branch !Eq v1, v0 -> b1, b11
    b1:
      v7 = Max v2, -2147483641
      v8 = Add v7, -7
      Branch Lt 1, v8 -> b2, b9
    b2:
      Jump -> b3
    b3:
      v9 = Phi 0, v23
      v10 = Phi 1, v21
      v11 = Add v10, 8192
      v12 = Min v11, v8
      v13 = Splat<I32> 3
      v14 = Splat<I32> 0
      Jump -> b4
    b4:
      v15 = Phi v10, v21
      v16 = Phi v14, v20
      v17 = Add v15, -1
      v18 = Load<I32> Element.I32+12 v1, v17
      v19 = Mul<I32> v18, v13
      Store<I32> Element.I32+12 v0, v15, v19
      v20 = Add<I32> v16, v19
      v21 = Add v15, 8
      Branch Lt v21, v12 -> b8, b5
    b5:
      v22 = Reduce(Java(Add))<I32> v20
      v23 = Add v9, v22
      Finish<I8>
      Branch Lt v21, v8 -> b7, b6
    b6:
      Jump -> b10
    b7:
      Poll
      Jump -> b3
    b8:
      Jump -> b4
    b9:
      Jump -> b10
    b10:
      v24 = Phi v23, 0
      v25 = Phi v21, 1
      Jump -> b12
    b11:
      Jump -> b12
    b12:
      v26 = Phi v24, 0
      v27 = Phi v25, 1
      Jump -> b13
    b13:
      v28 = Phi v26, v33
      v29 = Phi v27, v34
      Poll
      Branch !Lt v29, v2 -> b15, b14
    b14:
      v30 = Add v29, -1
      v31 = Load Element.I32+12 v1, v30
      v32 = Mul v31, 3
      Store Element.I32+12 v0, v29, v32
      v33 = Add v28, v32
      v34 = Add v29, 1
      Jump -> b13
    b15:
      Return v28
    ");
}

#[test]
fn a_loop_that_reads_what_it_has_just_written_is_not_vectorised() {
    let graph = Fake { vector_bytes: 32, ..Fake::default() }.optimize("recurrence").to_string();
    assert!(!graph.contains("<I32>") && graph.contains("Poll"), "{graph}");
}

#[test]
fn a_loop_of_few_iterations_has_no_poll() {
    assert!(!Fake::default().optimize("brief").to_string().contains("Poll"));
}

#[test]
fn a_field_that_counts_is_read_once() {
    assert_snapshot!(Fake::default().optimize("scanning"), @"
    b0:
      v0 = Param(0)
      v1 = Param(1)
      Guard !Eq v0, null
      v2 = Load Field.I32+12 v0
      Guard !Eq v1, null
      v3 = Length v1
      v4 = Load Field.I32+8 v0
      Guard !Lt v4, 0
      Guard !Lt v3, v2
      Jump -> b1
    b1:
      v5 = Phi v4, v7
      Poll
      Branch !Lt v5, v2 -> b5, b2
    b2:
      v6 = Load Element.I32+12 v1, v5
      Branch Eq v6, 0 -> b4, b3
    b3:
      v7 = Add v5, 1
      Store Field.I32+8 v0, v7
      Jump -> b1
    b4:
      Return _
    b5:
      Return _
    ");
}

#[test]
fn a_type_test_is_pruned_by_the_branch_that_follows() {
    assert_snapshot!(Fake::taking(0).optimize("alwaysASquare"), @"
    b0:
      v0 = Param(0)
      Guard !Eq v0, null
      v1 = ClassOf v0
      Guard Subclass(Display(2)) v1, class4
      Return 1
    ");
}

#[test]
fn a_mask_drops_only_a_term_that_cannot_reach_it() {
    assert_snapshot!(Fake::default().optimize("misalignment"), @"
    b0:
      v0 = Param(0)
      v1 = Param(1)
      v2 = And v0, 3
      v3 = Shl v1, 1
      v4 = Add v0, v3
      v5 = And v4, 3
      v6 = Add v2, v5
      Return v6
    ");
}

#[test]
fn a_masked_index_is_checked_before_its_loop_unless_the_loop_tests_it() {
    let graph = Fake::default().optimize("masked").to_string();
    let (before, within) = graph.split_once("Poll").unwrap();
    assert!(before.contains("Guard Below 15,") && within.matches("Guard Below").count() == 1, "{graph}");
}
