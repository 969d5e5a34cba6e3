//! Tensor maps, which a launch passes for the tensor memory accelerator.

use std::ptr;

use cudarc::driver::sys::{
    CUtensorMapDataType, CUtensorMapFloatOOBfill, CUtensorMapInterleave, CUtensorMapL2promotion, CUtensorMapSwizzle,
};
use warpsmith_compiler::launch::{EncodedMap, MapShape};

use super::api::call;
use crate::Result;
use crate::cuda::Stream;

impl Stream {
    pub fn encode_map(
        &self,
        &MapShape { address, lengths, strides, panel: [columns, rows] }: &MapShape,
    ) -> Result<EncodedMap> {
        let (_bound, mut map) = (self.bind()?, EncodedMap([0; 16]));
        let swizzle = match columns {
            64 => CUtensorMapSwizzle::CU_TENSOR_MAP_SWIZZLE_128B,
            32 => CUtensorMapSwizzle::CU_TENSOR_MAP_SWIZZLE_64B,
            _ => CUtensorMapSwizzle::CU_TENSOR_MAP_SWIZZLE_32B,
        };
        // SAFETY: the map has the driver's size and alignment, each list has the length for three axes, and the address is not used.
        unsafe {
            call!(cuTensorMapEncodeTiled(
                ptr::from_mut(&mut map).cast(),
                CUtensorMapDataType::CU_TENSOR_MAP_DATA_TYPE_UINT16,
                3,
                ptr::without_provenance_mut(address as usize),
                lengths.as_ptr(),
                strides.as_ptr(),
                [columns, rows, 1].as_ptr(),
                [1; 3].as_ptr(),
                CUtensorMapInterleave::CU_TENSOR_MAP_INTERLEAVE_NONE,
                swizzle,
                CUtensorMapL2promotion::CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
                // That fills with zeros.
                CUtensorMapFloatOOBfill::CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE,
            ))
        }?;
        Ok(map)
    }
}
