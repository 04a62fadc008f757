//! Values on their way into a scene.

use bytemuck::Pod;
use primrow::glam::{DMat4, Vec2, Vec3, Vec4};
use primrow::scene::{Array, Locator, Token, Value};
use pyo3::prelude::*;

use crate::error::refused;
use crate::options::prims;

/// No schema's fields lie half as deep, and containers are edited and dropped by recursion.
const MAX_DEPTH: usize = 16;

/// A field's locator, the name of its type, and its value: numbers packed into bytes, or texts.
pub type Field<'py> = (String, String, Bound<'py, PyAny>);

pub fn fields(fields: &[Field<'_>]) -> PyResult<Vec<(Locator, Value)>> {
    fields.iter().map(|(at, kind, data)| Ok((locator(at)?, value(kind, data)?))).collect()
}

fn locator(text: &str) -> PyResult<Locator> {
    let locator = Locator::new(text);
    match locator.names().len() {
        1..=MAX_DEPTH => Ok(locator),
        _ => Err(refused(format!("{text:?} is not a field: write it as shape/radius"))),
    }
}

fn value(kind: &str, data: &Bound<'_, PyAny>) -> PyResult<Value> {
    Ok(match kind {
        "bool" => Value::Bool(data.extract()?),
        "int" => Value::Int(data.extract()?),
        "float" => Value::Float(data.extract()?),
        "token" => Token::new(&data.extract::<String>()?).into(),
        "vec2" => Vec2::from(data.extract::<[f32; 2]>()?).into(),
        "vec3" => Vec3::from(data.extract::<[f32; 3]>()?).into(),
        "vec4" => Value::Vec4(data.extract()?),
        "matrix" => DMat4::from_cols_array(&data.extract()?).into(),
        "paths" => prims(&data.extract::<Vec<_>>()?)?.into(),
        "tokens" => {
            Value::Tokens(data.extract::<Vec<String>>()?.iter().map(|it| Token::new(it)).collect())
        }
        "bools" => Value::Bools(unpacked::<u8>(data)?.iter().map(|&byte| byte != 0).collect()),
        "ints" => Value::Ints(unpacked(data)?),
        "floats" => Value::Floats(unpacked(data)?),
        "vec2s" => unpacked::<Vec2>(data)?.into(),
        "vec3s" => unpacked::<Vec3>(data)?.into(),
        "vec4s" => unpacked::<Vec4>(data)?.into(),
        "matrices" => unpacked::<DMat4>(data)?.into(),
        _ => return Err(refused(format!("{kind:?} is not a type of value"))),
    })
}

fn unpacked<T: Pod + Send + Sync>(data: &Bound<'_, PyAny>) -> PyResult<Array<T>> {
    let bytes: &[u8] = data.extract()?;
    let elements = bytes.chunks_exact(size_of::<T>());
    Ok(data.py().detach(|| elements.map(bytemuck::pod_read_unaligned).collect()))
}
