use glam::{Vec3, vec3};
use primrow_groom::{GuideWeights, Strands, authored_guides, pick_guides, weigh_guides};
use primrow_scene::Container;
use primrow_scene::schema::primvars;

use crate::stubble;

/// Short hair on a square, combed away from a parting at x = 0.
fn parted(count: usize) -> Strands {
    let mut random = fastrand::Rng::with_seed(1);
    let points = (0..count).flat_map(|_| {
        let root = vec3(random.f32() - 0.4, 0.0, random.f32());
        [0.0, 0.02, 0.04].map(|along| root + vec3(root.x.signum(), 0.5, 0.0) * along)
    });
    Strands::new(points.collect(), &vec![3; count]).unwrap()
}

#[test]
fn strands_follow_near_guides_on_their_own_side_of_a_parting() {
    let strands = parted(3000);
    let picked = pick_guides(&strands, 100);
    assert!(picked.len() == 100 && picked.is_sorted_by(|a, b| a < b));

    let guides = strands.select(&picked);
    let weights = weigh_guides(&strands, &guides);
    for (strand, GuideWeights { guides: followed, weights }) in weights.iter().enumerate() {
        let root = strands.root(strand).unwrap();
        assert!((weights.iter().sum::<f32>() - 1.0).abs() < 1e-5);
        for guide in followed.map(|guide| guides.root(guide as usize).unwrap()) {
            assert_eq!(guide.x.signum(), root.x.signum());
            assert!(guide.distance(root) < 0.3);
        }
    }
    for (guide, &strand) in (0..).zip(&picked) {
        let only_itself = GuideWeights { guides: [guide; 3], weights: [1.0, 0.0, 0.0] };
        assert_eq!(weights[strand as usize], only_itself);
    }
}

#[test]
fn degenerate_strands_are_no_guides_and_get_finite_weights() {
    let points = [Vec3::X, Vec3::X, Vec3::NAN, Vec3::ZERO, Vec3::Y, Vec3::ZERO, Vec3::Y];
    let strands = Strands::new(points.into(), &[2, 0, 1, 2, 2]).unwrap();
    assert_eq!(pick_guides(&strands, 10), [3, 4]);
    assert_eq!(pick_guides(&strands, 0), [0; 0]);

    let weights = weigh_guides(&strands, &strands.select(&[3, 4]));
    let sums: Vec<f32> = weights.iter().map(|strand| strand.weights.iter().sum()).collect();
    assert_eq!(sums, [1.0, 0.0, 0.0, 1.0, 1.0]);
    assert_eq!(weigh_guides(&strands, &strands.select(&[])), [GuideWeights::default(); 5]);
}

#[test]
fn unreal_marks_its_guides() {
    let marks = primvars::primvar(vec![0, 1, 0], primvars::UNIFORM);
    let curves = Container::default().with_source("primvars/groom_guide", marks);
    assert_eq!(authored_guides(&stubble(&[Vec3::ZERO; 3]), &curves), Some(vec![1]));
    assert_eq!(authored_guides(&stubble(&[Vec3::ZERO; 4]), &curves), None);
}
