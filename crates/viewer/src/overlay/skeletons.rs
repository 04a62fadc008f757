//! Where the joints of skeletons are. The scene holds only how they move, so the files give the rest.

use std::collections::HashMap;

use primrow::SceneFile;
use primrow::glam::{DVec3, Vec3};
use primrow::scene::schema::skel;
use primrow::scene::{Path, Value};

use super::edges::Edge;

/// What doesn't change as a skeleton moves.
struct Skeleton {
    /// Each joint in the bind pose.
    joints: Vec<DVec3>,
    /// From parents to their children.
    bones: Vec<Edge>,
}

#[derive(Default)]
pub struct Skeletons(HashMap<Path, Option<Skeleton>>);

impl Skeletons {
    /// The joints at the present time in the skeleton's own space, and the bones between them.
    pub fn pose(&mut self, file: &SceneFile, path: Path) -> Option<(Vec<Vec3>, &[Edge])> {
        let skeleton = self.0.entry(path).or_insert_with(|| Skeleton::read(file, path)).as_ref()?;
        let skinning = file.index().view().prim(path)?.data.get(skel::SKINNING_TRANSFORMS)?;
        let pairs = skinning.iter().zip(&skeleton.joints);
        let joints = pairs.map(|(matrix, &joint)| matrix.transform_point3(joint).as_vec3());
        (skinning.len() == skeleton.joints.len()).then(|| (joints.collect(), &skeleton.bones[..]))
    }
}

impl Skeleton {
    fn read(file: &SceneFile, path: Path) -> Option<Self> {
        let properties = file.usd()?.authored(path)?.properties;
        let value = |name| properties.iter().find(|it| it.name.as_str() == name)?.value.as_ref();
        let (Value::Tokens(names), Value::Matrices(bind)) =
            (value("joints")?, value("bindTransforms")?)
        else {
            return None;
        };

        // A joint's name is its path, and its parent is the nearest joint above it.
        let places: HashMap<_, u32> = names.iter().map(|name| name.as_str()).zip(0..).collect();
        let bone = |(name, joint): (&str, u32)| {
            let parent = name.rmatch_indices('/').find_map(|(end, _)| places.get(&name[..end]))?;
            Some([*parent, joint])
        };
        let bones = names.iter().map(|name| name.as_str()).zip(0..).filter_map(bone).collect();
        let joints = bind.iter().map(|matrix| matrix.w_axis.truncate()).collect();
        (names.len() == bind.len()).then_some(Self { joints, bones })
    }
}
