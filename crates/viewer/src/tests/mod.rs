//! Tests that drive the panels as a user does, with no window: by clicks on texts, and by keys.

mod desk;
mod display;
mod files;
mod waiting;
