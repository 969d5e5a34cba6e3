//! Prints a profile: each source line, and under it a row for each kind of thing that it did.
//!
//! The source has lines of its own, so that the numbers stay aligned however long it is.

use std::fmt;

use super::{GlobalCounts, Profile, ProfileCounts, SharedCounts};
use crate::sim::report::diagnostic::Excerpt;

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "profile of `{}`", self.kernel)?;
        self.write_counts(f)?;
        self.uncounted.iter().try_for_each(|function| write!(f, "\nnot counted: the inline PTX of `{function}`"))
    }
}

impl Profile {
    fn write_counts(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.lines.is_empty() {
            return f.write_str(": no memory requests and no branches");
        }
        let total = rows(&self.total());
        let digits = total.iter().map(|row| row.count.to_string().len()).max().unwrap_or(0);
        let print = |f: &mut fmt::Formatter<'_>, rows: &[Row]| {
            rows.iter().try_for_each(|Row { name, count, detail }| {
                write!(f, "\n      |     {name:<15} {count:>digits$} {detail}")
            })
        };
        for lines in self.lines.chunk_by(|a, b| a.file == b.file) {
            write!(f, "\n    --> {}", lines[0].file)?;
            for line in lines {
                let text = Excerpt::read(&line.loc).map_or(String::new(), |excerpt| excerpt.text);
                write!(f, "\n{}", format!("{:>5} | {}", line.line, text.trim()).trim_end())?;
                print(f, &rows(&line.counts))?;
            }
        }
        f.write_str("\ntotal |")?;
        print(f, &total)
    }
}

struct Row {
    name: &'static str,
    count: u64,
    detail: String,
}

fn rows(counts: &ProfileCounts) -> Vec<Row> {
    let branches = counts.branches;
    let all = [
        global("global loads", counts.global_loads),
        global("global stores", counts.global_stores),
        global("global atomics", counts.global_atomics),
        shared("shared loads", counts.shared_loads),
        shared("shared stores", counts.shared_stores),
        shared("shared atomics", counts.shared_atomics),
        Row {
            name: "branches",
            count: branches.executed,
            detail: format!("executed  {:>4} divergent", branches.divergent),
        },
    ];
    all.into_iter().filter(|row| row.count > 0).collect()
}

fn global(name: &'static str, counts: GlobalCounts) -> Row {
    let (each, fewest) = (counts.sectors_per_request(), counts.fewest_per_request());
    let detail = format!(
        "requests  {each:>4.1} sectors each, fewest {fewest:.1}{}",
        waste(counts.sectors, counts.fewest_sectors)
    );
    Row { name, count: counts.requests, detail }
}

fn shared(name: &'static str, counts: SharedCounts) -> Row {
    let SharedCounts { requests, passes, conflicts } = counts;
    let (each, plural) = (counts.passes_per_request(), if conflicts == 1 { "" } else { "s" });
    let detail = format!(
        "requests  {each:>4.1} passes each, {conflicts} bank conflict{plural}{}",
        waste(passes, passes - conflicts)
    );
    Row { name, count: requests, detail }
}

/// Draws the eye to a row that costs at least a tenth more than it must.
fn waste(cost: u64, least: u64) -> String {
    let ratio = cost as f64 / least.max(1) as f64;
    if ratio >= 1.1 { format!("  <- {ratio:.1}x the least") } else { String::new() }
}
