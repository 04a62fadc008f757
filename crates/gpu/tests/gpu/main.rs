//! The heap, uploads, frames and passes on a real device, under the validation layers.
#![allow(unsafe_code)]

mod compute;
mod faults;
mod frames;
mod futures;
mod heap;
mod hosts;
mod images;
mod model;
mod passes;
#[cfg(target_os = "linux")]
mod portability;
mod queues;
mod rig;
mod uploads;
mod validation;
