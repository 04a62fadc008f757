//! The chain and its links, run on a device.

mod blends;
mod chain;
mod cpu_reference;
mod deformed_scene;
mod fill;
mod hair;
mod hair_changes;
mod host_points;
mod kernels;
mod layout;
mod mappings;
mod rigs;
mod scenes;
mod session;
mod sim;
mod skin;
mod sources;
mod strand_scale;
mod subdivision;
