//! What the user can do about a status code of the driver, which is a `CUresult`.

const OUT_OF_MEMORY: u32 = 2;
const NOT_INITIALIZED: u32 = 3;
const LAUNCH_TIMEOUT: u32 = 702;
const SYSTEM_DRIVER_MISMATCH: u32 = 803;
const COMPAT_NOT_SUPPORTED_ON_DEVICE: u32 = 804;
const MPS_CLIENT_TERMINATED: u32 = 810;

/// The cause and the fix of an error whose description does not give them. `call` is absent if the context has ended.
pub fn advice(call: Option<&str>, code: u32) -> Option<&'static str> {
    Some(match (call, code) {
        (Some("cuGraphInstantiateWithFlags" | "cuGraphLaunch"), OUT_OF_MEMORY) => {
            "A kernel's local arrays take memory for every thread that the GPU can hold. Make them smaller, keep them \
             in a buffer, or drop some buffers."
        }
        (_, NOT_INITIALIZED) => {
            "CUDA does not work in a process that was forked after CUDA had started. Fork before anything opens a GPU, \
             or start a new program, as `std::process::Command` and Python's `spawn` method do."
        }
        (_, LAUNCH_TIMEOUT) => {
            "The watchdog of a GPU that drives a display stops any kernel that runs for more than a few seconds. Split \
             the work into shorter launches, use a GPU with no display, or raise the limit: `TdrDelay` in Windows's \
             registry, or the `Interactive` option of X."
        }
        (_, SYSTEM_DRIVER_MISMATCH) => {
            "The driver's library and its kernel module are of different versions. If the driver was just updated, \
             reboot. Otherwise take any other copy of the library, such as CUDA's `compat` folder, off the library \
             path."
        }
        (_, COMPAT_NOT_SUPPORTED_ON_DEVICE) => {
            "The driver's library is newer than its kernel module, which only data-centre GPUs allow. If the driver \
             was just updated, reboot. Otherwise take CUDA's `compat` folder off the library path, or update the \
             driver."
        }
        (_, MPS_CLIENT_TERMINATED) => "The MPS server ended this client; its log says why.",
        (None, _) => "Unsafe code, another library or the hardware can cause this.",
        (Some(_), _) => return None,
    })
}
