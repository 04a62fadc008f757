use glam::Vec3;
use primrow_formats::Format;
use primrow_scene::{Path, SceneIndex, traverse};

use crate::{array, grooms, obj};

fn mutate(file: &mut Vec<u8>, random: &mut fastrand::Rng) {
    let offset = random.usize(..file.len());
    match random.u8(..6) {
        0 => file[offset] = random.u8(..),
        1 => file[offset] = random.choice(*b"0123456789-/ \n\\#fvlo").unwrap(),
        2 => file.truncate(offset + 1),
        3 => file.insert(offset, random.choice(*b"0123456789-/ \n").unwrap()),
        4 => file.extend_from_within(offset..),
        _ => {
            let extreme = random.choice([0, 1, 2, 160, 1 << 31, u32::MAX]).unwrap().to_le_bytes();
            let header_word = file.iter_mut().skip(4 * random.usize(..6));
            header_word.zip(extreme).for_each(|(byte, value)| *byte = value);
        }
    }
}

#[test]
fn a_mutated_file_is_refused_or_consistent() {
    let samples = [
        (Format::Hair, grooms::hair()),
        (Format::Tfx, grooms::tfx()),
        (Format::Obj, obj::SAMPLE.into()),
    ];
    let mut random = fastrand::Rng::with_seed(5);

    for (format, sample) in samples {
        let mut opened = 0;
        for _ in 0..4000 {
            let mut file = sample.clone();
            (0..random.u8(1..4)).for_each(|_| mutate(&mut file, &mut random));
            let Ok(scene) = format.parse(&file) else { continue };

            opened += 1;
            for (_, prim) in traverse(&*scene.view(), Path::ROOT) {
                let total = |counts| array::<i32>(&prim.data, counts).iter().sum::<i32>() as usize;
                let points = array::<Vec3>(&prim.data, "primvars/points/value").len();
                let indices = array::<i32>(&prim.data, "mesh/faceVertexIndices");

                assert!(points <= file.len());
                assert!(indices.iter().all(|&index| (index as usize) < points));
                assert_eq!(total("mesh/faceVertexCounts"), indices.len());
                assert!(!indices.is_empty() || total("basisCurves/curveVertexCounts") == points);
            }
        }
        assert!((400..3600).contains(&opened), "{opened} {format:?} files opened");
    }
}
