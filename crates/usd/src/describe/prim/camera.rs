//! Cameras.

use primrow_scene::Locator;
use primrow_scene::schema::camera;

use super::Describer;
use crate::compose::PrimView;
use crate::describe::sharing::Entries;

const FIELDS: [Locator; 17] = [
    camera::PROJECTION.locator(),
    camera::FOCAL_LENGTH.locator(),
    camera::HORIZONTAL_APERTURE.locator(),
    camera::VERTICAL_APERTURE.locator(),
    camera::HORIZONTAL_APERTURE_OFFSET.locator(),
    camera::VERTICAL_APERTURE_OFFSET.locator(),
    camera::CLIPPING_RANGE.locator(),
    camera::CLIPPING_PLANES.locator(),
    camera::F_STOP.locator(),
    camera::FOCUS_DISTANCE.locator(),
    camera::SHUTTER_OPEN.locator(),
    camera::SHUTTER_CLOSE.locator(),
    camera::EXPOSURE.locator(),
    camera::EXPOSURE_TIME.locator(),
    camera::EXPOSURE_ISO.locator(),
    camera::EXPOSURE_F_STOP.locator(),
    camera::EXPOSURE_RESPONSIVITY.locator(),
];

impl<'a> Describer<'a> {
    pub(super) fn camera(&mut self, view: &PrimView<'a>, entries: &mut Entries) {
        self.group(view, &FIELDS, entries);
    }
}
