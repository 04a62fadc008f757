//! The exception for each of the libraries' errors. Making one needs no interpreter.

use std::fmt::Display;
use std::io;

use primrow::author::{self, OutputError};
use primrow::{OpenError, ShotError, formats, usd};
use pyo3::PyErr;
use pyo3::exceptions::{PyOSError, PyRuntimeError, PyValueError};

pyo3::create_exception!(
    primrow,
    Error,
    PyRuntimeError,
    "A file's content can't be used, or the device failed."
);

/// The content of a file or the device is at fault.
pub fn failed(message: impl Display) -> PyErr {
    Error::new_err(message.to_string())
}

/// An argument is at fault.
pub fn refused(message: impl Display) -> PyErr {
    PyValueError::new_err(message.to_string())
}

/// Python picks the subclass, such as `FileNotFoundError`, by the number.
fn of_system(cause: &io::Error, message: impl Display) -> PyErr {
    match cause.raw_os_error().filter(|_| cfg!(unix)) {
        Some(number) => PyOSError::new_err((number, message.to_string())),
        None => io::Error::new(cause.kind(), message.to_string()).into(),
    }
}

pub fn of_usd(error: usd::Error) -> PyErr {
    match &error {
        usd::Error::Read { cause, .. } => of_system(cause, &error),
        usd::Error::NoPrim(_) | usd::Error::NoVariant { .. } => refused(error),
        _ => failed(error),
    }
}

pub fn of_opening(error: OpenError) -> PyErr {
    match error {
        OpenError::Usd(error) => of_usd(error),
        OpenError::Format(formats::Error::Read { ref cause, .. }) => of_system(cause, &error),
        OpenError::NoVariants(_) | OpenError::NoMask(_) => refused(error),
        _ => failed(error),
    }
}

pub fn of_shot(error: ShotError) -> PyErr {
    match error {
        ShotError::NoCamera { .. } => refused(error),
        _ => failed(error),
    }
}

pub fn of_authoring(error: author::Error) -> PyErr {
    use author::Error::*;

    let mut causes =
        std::iter::successors(Some(&error as &dyn std::error::Error), |it| it.source());
    if let Some(cause) = causes.find_map(|it| it.downcast_ref()) {
        return of_system(cause, &error);
    }
    match error {
        Open(error) => of_opening(error),
        Output(OutputError::Write { ref cause, .. }) => of_system(cause, &error),
        DensityImage { ref cause, .. } => match cause.downcast_ref() {
            Some(cause) => of_system(cause, &error),
            None => failed(error),
        },
        Output(_) | Setting { .. } | NotLayerName(_) | Unnameable(_) | NotUsd(_) => refused(error),
        NoPrimsBeneath { .. } | NoCollider { .. } | TooManyPoints { .. } => refused(error),
        NoDensityPrimvar { .. } => refused(error),
        _ => failed(error),
    }
}
