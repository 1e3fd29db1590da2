//! Several models on one set of pending hunks.

use deepcode_workspace::*;

use crate::bench::{Bench, edit};

const TEXT: &[u8] = b"wait = 10\nname = a\nsize = 1\n";

fn try_edit(bench: &Bench, view: &View, old: &str, new: &str) -> Result<Proposed, Error> {
    let (path, base) = (bench.path("a"), bench.shown("a"));
    let content = bstr::ByteSlice::replacen(&base[..], old, new, 1);
    view.propose(vec![Change::Edit { path, base: base[..].into(), content }], None)
}

fn write(bench: &Bench, view: &View) -> Result<Proposed, Error> {
    view.propose(vec![Change::Write { path: bench.path("a"), content: b"new\n".into() }], None)
}

fn look(bench: &Bench, view: &View, extent: Extent) {
    view.mark_read(&bench.path("a"), &bench.shown("a"), extent);
}

#[tokio::test]
async fn an_edit_of_lines_that_another_changed_is_refused_until_they_are_read() {
    for is_accepted in [false, true] {
        let bench = Bench::new(&[("a", TEXT)]);
        let (one, other) = (bench.view.for_sub_agent(), bench.view.for_sub_agent());
        edit(&one, &bench.path("a"), "wait = 10", "wait = 100");
        if is_accepted {
            bench.accept_all().await;
        }
        // The next line is free, also for a second edit, and a look at it shows nothing else.
        try_edit(&bench, &other, "name = a", "name = b\nrole = c").unwrap();
        try_edit(&bench, &other, "name = b", "name = d").unwrap();
        look(&bench, &other, Extent::Part);
        for view in [&other, &other, &bench.view.for_sub_agent(), &bench.view] {
            assert!(matches!(try_edit(&bench, view, "= 10", "= 20"), Err(Error::Crossed(_))));
        }
        look(&bench, &other, Extent::Part);
        try_edit(&bench, &other, "= 100", "= 120").unwrap();
        assert_eq!(bench.shown("a"), "wait = 120\nname = d\nrole = c\nsize = 1\n");
    }
}

#[test]
fn what_one_has_read_lets_no_other_replace_or_delete_the_file() {
    let bench = Bench::new(&[("a", TEXT)]);
    let (one, other) = (bench.view.for_sub_agent(), bench.view.for_sub_agent());
    look(&bench, &one, Extent::Whole);
    assert!(matches!(write(&bench, &other), Err(Error::Unread(_))));
    look(&bench, &other, Extent::Whole);
    edit(&one, &bench.path("a"), "size = 1", "size = 2");
    look(&bench, &one, Extent::Whole);
    for view in [&other, &bench.view] {
        assert!(matches!(write(&bench, view), Err(Error::Crossed(_))));
        let deleted = view.propose(vec![Change::Delete { path: bench.path("a") }], None);
        assert!(matches!(deleted, Err(Error::Crossed(_))));
    }
    bench.view.reject(Selection::All, None).unwrap();
    write(&bench, &other).unwrap();
    // Each hears of the rejection once.
    for view in [&one, &other, &bench.view] {
        assert_eq!([view.take_notes().len(), view.take_notes().len()], [1, 0]);
    }
    drop((one, other));
    assert_eq!(bench.shown("a"), "new\n");
}

#[test]
fn a_file_that_another_took_away_does_not_come_back_unnoticed() {
    for to in [None, Some("b")] {
        let bench = Bench::new(&[("a", TEXT)]);
        let (one, other) = (bench.view.for_sub_agent(), bench.view.for_sub_agent());
        let path = bench.path("a");
        let removal = match to {
            Some(to) => Change::Move { from: path.clone(), to: bench.path(to) },
            None => Change::Delete { path: path.clone() },
        };
        one.propose(vec![removal], None).unwrap();
        let create = Change::Create { path, content: TEXT.into() };
        assert!(matches!(other.propose(vec![create.clone()], None), Err(Error::Crossed(_))));
        other.propose(vec![create], None).unwrap();
    }
}
