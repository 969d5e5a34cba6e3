use warpsmith::prelude::*;

#[derive(DeviceType)]
struct Both<'a> { from: &'a [u32], to: &'a mut [u32] }

#[kernel] fn bound(_both: Both<'_>) {}
#[kernel] fn optional(_from: &[u32], _to: Option<&mut [u32]>) {}
#[kernel] fn array(_to: [&mut [u32]; 2]) {}
#[kernel] fn list(_to: &mut [&mut [u32]]) {}
#[kernel] fn tensors(_from: Tensor<u32, 1>, _to: TensorMut<u32, 1>) {}

fn overlapping(stream: &Stream, mut a: Buffer<u32>) {
    let _ = bound(bind!(Both { from: &a, to: &mut a }));
    let _ = optional(&a, Some(&mut a));
    let _ = array([&mut a, &mut a]);
    let _ = list(&mut [&mut a, &mut a]);
    let _ = tensors(a.tensor([1]), a.tensor_mut([1]));
    let _ = optional(&a.cast(), Some(&mut a.cast_mut()));

    let mut b = stream.zeros(1).unwrap();
    let call = bound(bind!(Both { from: &a, to: &mut b }));
    drop(b);
    let _ = stream.launch(1, 1, call);
}

fn main() {}
