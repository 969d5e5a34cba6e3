//! The numbers in a profile. Each counts whole warps: a request is one memory instruction, run by one warp.

/// Requests to buffers and globals, which a GPU serves in aligned sectors of 32 bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct GlobalCounts {
    /// How many times a warp made such an access.
    pub requests: u64,
    /// The sectors that each request touched, summed.
    pub sectors: u64,
    /// What `sectors` would be if each request's bytes were adjacent and aligned.
    pub fewest_sectors: u64,
}

impl GlobalCounts {
    /// The mean, or 0 with no requests. A full warp needs 4 for adjacent `f32`s, and 32 for scattered ones.
    pub fn sectors_per_request(&self) -> f64 {
        self.sectors as f64 / self.requests.max(1) as f64
    }

    /// The least that [`sectors_per_request`](Self::sectors_per_request) could be for as many bytes.
    pub fn fewest_per_request(&self) -> f64 {
        self.fewest_sectors as f64 / self.requests.max(1) as f64
    }

    pub(super) fn add(&mut self, other: Self) {
        self.requests += other.requests;
        self.sectors += other.sectors;
        self.fewest_sectors += other.fewest_sectors;
    }
}

/// Requests to shared memory, whose 32 banks each serve one 4-byte word in a pass.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SharedCounts {
    /// How many times a warp made such an access.
    pub requests: u64,
    /// The passes that they took, which Nsight Compute calls wavefronts.
    pub passes: u64,
    /// Those passes that were needed only because lanes wanted the same bank.
    pub conflicts: u64,
}

impl SharedCounts {
    /// The mean, or 0 with no requests.
    pub fn passes_per_request(&self) -> f64 {
        self.passes as f64 / self.requests.max(1) as f64
    }

    pub(super) fn add(&mut self, other: Self) {
        self.requests += other.requests;
        self.passes += other.passes;
        self.conflicts += other.conflicts;
    }
}

/// The tests of conditions and loops.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct BranchCounts {
    /// How many times a warp made such a test.
    pub executed: u64,
    /// How many of those sent its lanes different ways.
    pub divergent: u64,
}

impl BranchCounts {
    pub(super) fn add(&mut self, other: Self) {
        self.executed += other.executed;
        self.divergent += other.divergent;
    }
}

/// All that a [`Profile`](crate::Profile) counts, for one line or for the whole launch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ProfileCounts {
    /// Reads of buffers and globals, `atomic::load` among them.
    pub global_loads: GlobalCounts,
    /// Writes to them, `atomic::store` among them.
    pub global_stores: GlobalCounts,
    /// Read-modify-writes of them.
    pub global_atomics: GlobalCounts,
    /// Reads of shared memory, `atomic::load` among them.
    pub shared_loads: SharedCounts,
    /// Writes to it, `atomic::store` among them.
    pub shared_stores: SharedCounts,
    /// Read-modify-writes of it. Lanes that update one word take a pass each.
    pub shared_atomics: SharedCounts,
    /// Conditions and loops, but not bounds or overflow checks.
    pub branches: BranchCounts,
}

impl ProfileCounts {
    /// The conflicts of shared loads, stores and atomics together.
    pub fn bank_conflicts(&self) -> u64 {
        self.shared_loads.conflicts + self.shared_stores.conflicts + self.shared_atomics.conflicts
    }

    pub(super) fn add(&mut self, other: &Self) {
        self.global_loads.add(other.global_loads);
        self.global_stores.add(other.global_stores);
        self.global_atomics.add(other.global_atomics);
        self.shared_loads.add(other.shared_loads);
        self.shared_stores.add(other.shared_stores);
        self.shared_atomics.add(other.shared_atomics);
        self.branches.add(other.branches);
    }
}
