//! The `bugs` program. It checks each report's kind and each fix's result; these tests check what it prints.

use crate::{example, succeeded};

/// Each lesson's paragraphs: its title, the report, and the result of the fix.
fn lessons() -> Vec<[String; 3]> {
    let output = succeeded(example("bugs").output().unwrap());
    let paragraphs: Vec<_> = output.trim_end().split("\n\n").map(str::to_owned).collect();
    paragraphs.chunks(3).map(|lesson| lesson.to_vec().try_into().unwrap()).collect()
}

#[test]
fn each_report_points_at_the_bug_and_each_fix_works() {
    let expected = [
        ("count_odd", "count[0] += 1;", "[32]"),
        ("reverse", "staged[t] = input[t];", "[64, 63, .., 1]"),
        ("sum", "atomic::add(total, input[t]);", "[2080]"),
        ("mirror", "output[t] = opposite(input[t]) + 100;", "[64, 63, .., 101]"),
        ("add_next", "input[t + 1];", "[3, 5, .., 64]"),
    ];
    let lessons = lessons();
    assert_eq!(lessons.len(), expected.len());
    for ([_, report, fixed], (kernel, bug, result)) in lessons.iter().zip(expected) {
        let line = 1 + include_str!("../../tutorial/bugs.rs").lines().position(|line| line.contains(bug)).unwrap();
        assert!(report.starts_with(&format!("kernel `{kernel}` ")), "{report}");
        assert!(report.contains(&format!("bugs.rs:{line}")), "{report}");
        assert!(fixed.ends_with(result), "{fixed}");
    }
}
