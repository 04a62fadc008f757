//! Gives a fragment shader's sample mask the type that Vulkan wants.
//!
//! WGSL's mask is a `u32`, and Vulkan's is an array of them (VUID-SampleMask-SampleMask-04359).
//! naga 31 declares an output with whatever type it has in its IR, so the IR gets the array.

use std::num::NonZeroU32;

use naga::{
    ArraySize, Binding, BuiltIn, Expression, Function, FunctionResult, Handle, Module, Span,
    Statement, StructMember, Type, TypeInner,
};

const MASK: Option<Binding> = Some(Binding::BuiltIn(BuiltIn::SampleMask));

/// The outputs of an entry point, among which the mask is an array that has no binding yet.
///
/// naga's validator holds a mask to WGSL's type, so the binding comes after validation.
pub struct UnboundMask {
    outputs: Handle<Type>,
    member: usize,
}

impl UnboundMask {
    pub fn bind(self, module: &mut Module) {
        let mut outputs = module.types[self.outputs].clone();
        if let TypeInner::Struct { members, .. } = &mut outputs.inner {
            members[self.member].binding = MASK;
        }
        module.types.replace(self.outputs, outputs);
    }
}

/// Makes each entry point that writes a mask return it as an array of one element.
pub fn make_arrays(module: &mut Module) -> Vec<UnboundMask> {
    (0..module.entry_points.len()).filter_map(|entry| make_array(module, entry)).collect()
}

/// Turns the entry point into an ordinary function, and puts one in its place that calls it.
fn make_array(module: &mut Module, entry: usize) -> Option<UnboundMask> {
    let FunctionResult { ty, binding } = module.entry_points[entry].function.result.clone()?;
    let is_struct = binding.is_none();
    let (mut members, span) = match &module.types[ty].inner {
        TypeInner::Struct { members, span } => (members.clone(), *span),
        _ => (vec![StructMember { name: None, ty, binding, offset: 0 }], 4),
    };
    let member = members.iter().position(|member| member.binding == MASK)?;
    let count = members.len() as u32;

    let size = ArraySize::Constant(NonZeroU32::MIN);
    let inner = TypeInner::Array { base: members[member].ty, size, stride: 4 };
    let array = module.types.insert(Type { name: None, inner }, Span::UNDEFINED);
    members[member].ty = array;
    members[member].binding = None;
    // Equal types are stored once, so a name that WGSL can't spell keeps this one apart.
    let name = Some(format!("outputs of {}", module.entry_points[entry].name));
    let inner = TypeInner::Struct { members, span };
    let outputs = module.types.insert(Type { name, inner }, Span::UNDEFINED);

    let caller = &mut module.entry_points[entry].function;
    let mut callee = std::mem::take(caller);
    caller.name.clone_from(&callee.name);
    caller.arguments.clone_from(&callee.arguments);
    caller.result = Some(FunctionResult { ty: outputs, binding: None });
    callee.arguments.iter_mut().for_each(|argument| argument.binding = None);
    callee.result = Some(FunctionResult { ty, binding: None });
    let returned = call(caller, module.functions.append(callee, Span::UNDEFINED));

    let first_computed = caller.expressions.len();
    let mut compute = |expression| caller.expressions.append(expression, Span::UNDEFINED);
    let field = |index| compute(Expression::AccessIndex { base: returned, index });
    let mut components = if is_struct { (0..count).map(field).collect() } else { vec![returned] };
    components[member] =
        compute(Expression::Compose { ty: array, components: vec![components[member]] });
    let value = Some(compute(Expression::Compose { ty: outputs, components }));
    let computed = caller.expressions.range_from(first_computed);
    caller.body.push(Statement::Emit(computed), Span::UNDEFINED);
    caller.body.push(Statement::Return { value }, Span::UNDEFINED);
    Some(UnboundMask { outputs, member })
}

/// Has `caller` call `function` with its own arguments, and returns the result.
fn call(caller: &mut Function, function: Handle<Function>) -> Handle<Expression> {
    let mut append = |expression| caller.expressions.append(expression, Span::UNDEFINED);
    let indices = 0..caller.arguments.len() as u32;
    let arguments = indices.map(|index| append(Expression::FunctionArgument(index))).collect();
    let result = append(Expression::CallResult(function));
    caller
        .body
        .push(Statement::Call { function, arguments, result: Some(result) }, Span::UNDEFINED);
    result
}
