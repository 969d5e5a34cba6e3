//! Lists of slices, whose length is known only at run time.

use warpsmith::prelude::*;
use warpsmith::{Error, Result};
use warpsmith_tests::stream;

// ANCHOR: step
#[kernel]
fn step(weights: &mut [&mut [f32]], gradients: &[&[f32]], rate: f32) {
    for (weights, gradients) in weights.iter_mut().zip(gradients) {
        for i in grid_stride(weights.len()) {
            weights[i] -= rate * gradients[i];
        }
    }
}
// ANCHOR_END: step

#[test]
fn lists_of_any_length_are_passed() -> Result<()> {
    let stream = stream();
    for count in [0, 3, 4, 128] {
        let gradients = (0..count).map(|len| stream.upload(&vec![len as f32; len])).collect::<Result<Vec<_>>>()?;
        let mut weights = (0..count.min(4)).map(|len| stream.zeros(len)).collect::<Result<Vec<_>>>()?;
        // ANCHOR: launch
        stream.launch(1, 32, step(&mut weights, &gradients, 0.5))?;
        // ANCHOR_END: launch
        for (len, weights) in weights.iter().enumerate() {
            assert_eq!(stream.download(weights)?, vec![-0.5 * len as f32; len]);
        }
    }
    Ok(())
}

#[kernel]
fn pick(lists: &[&[u32]], which: usize, out: &mut u32) {
    *out = lists[which][0] + lists.len() as u32;
}

#[test]
fn a_list_ends_at_its_length_and_not_at_its_padding() -> Result<()> {
    let stream = stream();
    let (values, mut out) = (stream.upload(&[10, 20, 30])?, stream.zeros(1)?);
    let views = [0, 1, 2].map(|start| values.slice(start..));
    stream.launch(1, 1, pick(&views[..], 2, &mut out))?;
    assert_eq!(stream.download(&out)?, [33]);
    let fault = super::fault(&stream, pick(&[&values, &values, &values], 3, &mut out));
    assert!(fault.to_string().contains("the len is 3 but the index is 3"), "{fault}");

    let reason = super::invalid_view(&stream, pick(&vec![&values; 129], 0, &mut out));
    assert!(reason.starts_with("a list of 129 slices is longer than the limit of 128"), "{reason}");
    assert!(matches!(pick(&views, 0, &mut out).export(1), Err(Error::NotExportable { .. })));
    Ok(())
}
