//! The root prim.

use std::sync::Arc;

use primrow_scene::schema::{globals, prim::WARNINGS};
use primrow_scene::{Array, Container, Path, Prim, Token};

use super::place::Placement;
use super::{Context, render_settings};
use crate::error::printable;
use crate::time::{Formula, Leaf};

pub fn describe(cx: &Context<'_>, placement: &Placement, faults: Vec<Arc<str>>) -> Prim {
    let metadata = &cx.composition.root_layer.layer.metadata().settings;
    let positive = |key| metadata.number(key).filter(|&number| number > 0.0);
    let numbers = [
        (globals::START_TIME, cx.start_time()),
        (globals::END_TIME, metadata.number("endTimeCode").or(metadata.number("endFrame"))),
        (globals::TIME_CODES_PER_SECOND, Some(cx.time_codes_per_second())),
        (globals::FRAMES_PER_SECOND, positive("framesPerSecond")),
        (globals::METERS_PER_UNIT, positive("metersPerUnit")),
    ];
    let numbers = numbers.map(|(field, number)| (field.locator(), number.map(Into::into)));

    let problems = placement.find(Path::ROOT).map(|root| placement.problems(root));
    let mut data = Container::default();
    let lost = render_settings::add(cx, placement, &mut data).err();
    let lost = lost.map(|path| format!("the render settings {path} are missing; check the path"));
    let problems =
        problems.into_iter().flatten().chain(lost).map(|problem| printable(&problem).into());
    let warnings: Array<_> = problems.chain(faults).collect();
    let default_prim =
        metadata.token("defaultPrim").map(|name| name.as_str().trim_start_matches('/'));
    let others = [
        (globals::UP_AXIS.locator(), cx.up_axis().map(Into::into)),
        (globals::DEFAULT_PRIM.locator(), default_prim.map(|name| Token::new(name).into())),
        (globals::TIME.locator(), Leaf::source(Formula::Time, cx.clock)),
        (WARNINGS.locator(), (!warnings.is_empty()).then(|| warnings.into())),
    ];
    let present = numbers.into_iter().chain(others).filter_map(|(at, source)| Some((at, source?)));
    let data = present.fold(data, |data, (at, source)| data.with_source(at, source));
    Prim { kind: Token::EMPTY, data }
}

impl Context<'_> {
    pub fn start_time(&self) -> Option<f64> {
        let metadata = &self.composition.root_layer.layer.metadata().settings;
        metadata.number("startTimeCode").or(metadata.number("startFrame"))
    }

    pub fn up_axis(&self) -> Option<Token> {
        self.composition.root_layer.layer.metadata().settings.token("upAxis")
    }

    pub fn time_codes_per_second(&self) -> f64 {
        self.composition.root_layer.layer.metadata().time_codes_per_second()
    }
}
