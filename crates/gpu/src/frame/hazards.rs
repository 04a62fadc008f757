//! Barriers from what work declares that it reads and writes.

use ash::vk::{self, AccessFlags2, PipelineStageFlags2 as Stages};

use crate::{Access, Image};

/// Something that a pass reads or writes. Every pass is taken to read the heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Use {
    subject: Subject,
    writes: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Subject {
    Image(vk::Image),
    /// All of it, since a shader's binding reaches all of it, and validation layers know no better.
    Heap,
}

impl Use {
    /// Declares that a kernel writes the heap.
    pub const HEAP_WRITTEN: Self = Self { subject: Subject::Heap, writes: true };

    pub(super) const HEAP_READ: Self = Self { subject: Subject::Heap, writes: false };
}

impl Image {
    /// Declares that a pass reads this image.
    pub fn read(&self) -> Use {
        Use { subject: Subject::Image(self.raw()), writes: false }
    }

    /// Declares that a pass writes this image, and may read it.
    pub fn written(&self) -> Use {
        Use { writes: true, ..self.read() }
    }
}

/// The uses since the last full barrier.
#[derive(Default)]
pub(super) struct Hazards(Vec<Earlier>);

struct Earlier {
    used: Use,
    stages: Stages,
    /// The stages that a barrier has already made wait for it.
    awaited_by: Stages,
}

impl Hazards {
    /// Notes work in `stages`, and returns the two sides of the barrier that it needs, if any.
    pub fn add(&mut self, stages: Stages, uses: &[Use]) -> Option<[Access; 2]> {
        let conflicts = |earlier: &&Earlier| {
            let Use { subject, writes } = earlier.used;
            !earlier.awaited_by.contains(stages)
                && uses.iter().any(|new| new.subject == subject && (new.writes || writes))
        };
        let sources = self.0.iter().filter(conflicts).fold(Stages::NONE, |all, it| all | it.stages);

        // A barrier covers all memory, so it also settles what nothing has asked for yet.
        for earlier in self.0.iter_mut().filter(|earlier| sources.contains(earlier.stages)) {
            earlier.awaited_by |= stages;
        }
        // A repeated use replaces its earlier entry, which keeps the list short.
        self.0.retain(|earlier| earlier.stages != stages || !uses.contains(&earlier.used));
        self.0.extend(uses.iter().map(|&used| Earlier { used, stages, awaited_by: Stages::NONE }));

        // Only writes need to be made available. After a read, it is enough to wait for its stage.
        let before = Access { stage: sources, access: AccessFlags2::MEMORY_WRITE };
        let after = Access { stage: stages, ..Access::ANY };
        (sources != Stages::NONE).then_some([before, after])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const KERNEL: Stages = Stages::COMPUTE_SHADER;
    const DRAW: Stages = Stages::ALL_GRAPHICS;

    fn read(image: u64) -> Use {
        Use { subject: Subject::Image(vk::Handle::from_raw(image)), writes: false }
    }

    fn write(image: u64) -> Use {
        Use { writes: true, ..read(image) }
    }

    #[test]
    fn work_waits_only_for_the_stages_that_it_conflicts_with() {
        let mut hazards = Hazards::default();
        let mut waits = |stages, uses: &[Use]| hazards.add(stages, uses).map(|[it, _]| it.stage);
        assert_eq!(waits(KERNEL, &[write(4)]), None);
        assert_eq!(waits(KERNEL, &[write(8), read(12)]), None);
        assert_eq!(waits(DRAW, &[read(12)]), None, "two reads");
        assert_eq!(waits(DRAW, &[read(4)]), Some(KERNEL), "a read after a write");
        assert_eq!(waits(DRAW, &[read(8)]), None, "the last barrier covered it");
        assert_eq!(waits(KERNEL, &[read(8)]), Some(KERNEL), "but not for kernels");
        assert_eq!(waits(KERNEL, &[write(4)]), Some(DRAW), "a write after a read");
        assert_eq!(waits(KERNEL, &[write(4)]), Some(KERNEL), "two writes");
    }
}
