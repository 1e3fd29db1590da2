//! Each feature at its usual size and at ten times that, through each front end.

mod editing;
mod fronts;
mod turns;

use std::time::{Duration, Instant};

use deepcode_tests::Project;

use self::fronts::FRONTS;
use crate::table::{digits, median};
use crate::{Bench, sample};

pub(crate) const TOPICS: &[fn(&Bench)] = &[turns::run, editing::run, turns::in_a_tree];

const SAMPLES: usize = 5;
/// No more samples are begun after this.
const PATIENCE: Duration = Duration::from_secs(1);
/// Ten, and room for noise.
const MOST_GROWTH: f64 = 15.0;

/// What a job is ten times as much of.
#[derive(Clone, Copy)]
struct Size {
    usual: usize,
    label: &'static str,
}

const TREE: Size = Size { usual: 20_000, label: "20,000 → 200,000 files" };
const FILE: Size = Size { usual: 1_000_000, label: "1 → 10 MB" };
const LINE: Size = Size { usual: 100_000, label: "0.1 → 1 MB" };
const HUNKS: Size = Size { usual: 100, label: "100 → 1,000 hunks" };

/// The time of one run, and the peak memory of its process in MiB.
type Cost = (Duration, f64);

pub(crate) fn columns() -> Vec<String> {
    FRONTS.iter().map(|front| front.label.into()).collect()
}

impl Bench {
    /// `measure` is given a size and the number of a front end, of which the first `fronts` count.
    fn scale(&self, name: &str, size: Size, fronts: usize, measure: impl Fn(usize, usize) -> Cost) {
        if !self.wants_name(name) {
            return;
        }
        let cell = |front| {
            let [usual, large] = [1, 10].map(|by| typical(|| measure(size.usual * by, front)));
            format!("{}<br>{}", growth(usual.0, large.0, "ms"), growth(usual.1, large.1, "MiB"))
        };
        let cells = [name.into(), size.label.into()].into_iter().chain((0..fronts).map(cell));
        self.table.print(cells.collect());
    }

    /// A repository that holds one file, `text.rs`.
    fn project_of(&self, text: String) -> Project {
        self.project(0).file("text.rs", text)
    }
}

/// The median time in milliseconds, and the highest peak.
fn typical(measure: impl Fn() -> Cost) -> (f64, f64) {
    let start = Instant::now();
    let runs = (0..SAMPLES).take_while(|run| *run == 0 || start.elapsed() < PATIENCE);
    let (times, peaks): (Vec<_>, Vec<_>) = runs.map(|_| measure()).unzip();
    (median(times), peaks.into_iter().fold(0.0, f64::max))
}

fn growth(usual: f64, large: f64, unit: &str) -> String {
    let bold = if large / usual > MOST_GROWTH { "**" } else { "" };
    format!("{} → {} {unit}, {bold}×{:.1}{bold}", digits(usual), digits(large), large / usual)
}

/// Source code of about this many bytes, with `END` in its last line alone.
fn long_file(bytes: usize) -> String {
    let parts = (0..).map(|part| sample::source(part, sample::LINES));
    let whole = parts.scan(0, |length, part| {
        *length += part.len();
        (*length < bytes).then_some(part)
    });
    whole.chain(["const END: u32 = 1;\n".into()]).collect()
}

/// The same, minified.
fn long_line(bytes: usize) -> String {
    long_file(bytes).trim_end().replace('\n', " ") + "\n"
}

/// Source code that has `_REVISION` in every tenth line.
fn file_for_hunks(hunks: usize) -> String {
    (0..hunks).map(|part| sample::source(part, 10)).collect()
}

/// Each hunk adds a line, and so moves all after it.
fn make_hunks() -> deepcode_tests::Reply {
    let (old, new) = ("_REVISION: u32 =", "_VERSION: u64 =\n   ");
    let edit = deepcode_tests::json!({
        "file_path": "text.rs", "old_string": old, "new_string": new, "replace_all": true,
    });
    deepcode_tests::call("edit", edit)
}
