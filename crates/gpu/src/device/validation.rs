//! Collects what the validation layers say.

use std::ffi::c_void;
use std::sync::Arc;

use ash::vk;
use parking_lot::Mutex;

type Messages = Mutex<Vec<String>>;

/// The warnings and errors of the validation layers. It may outlive its instance.
#[derive(Clone, Debug, Default)]
pub struct ValidationLog(Arc<Messages>);

impl ValidationLog {
    /// Removes and returns the messages so far.
    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock())
    }

    /// Describes a messenger that writes here. The log must outlive it.
    pub(super) fn messenger(&self) -> vk::DebugUtilsMessengerCreateInfoEXT<'static> {
        use vk::{
            DebugUtilsMessageSeverityFlagsEXT as Level, DebugUtilsMessageTypeFlagsEXT as Kind,
        };
        vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(Level::WARNING | Level::ERROR)
            .message_type(Kind::VALIDATION)
            .pfn_user_callback(Some(collect))
            .user_data(Arc::as_ptr(&self.0).cast_mut().cast())
    }
}

unsafe extern "system" fn collect(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT,
    messages: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer passes valid data, and the pointer of a log that outlives the messenger.
    let (text, messages) = unsafe { ((*data).message_as_c_str(), &*messages.cast::<Messages>()) };
    messages.lock().push(text.unwrap_or_default().to_string_lossy().into_owned());
    vk::FALSE
}
