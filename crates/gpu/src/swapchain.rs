//! Shows pictures in a window.

use std::ffi::CStr;
use std::sync::Arc;

use ash::khr::{surface, swapchain};
use ash::vk::{self, Format, ImageLayout};
use raw_window_handle::{HasDisplayHandle, HasWindowHandle};

use crate::device::Owned;
use crate::error::ensure;
use crate::{
    Device, DeviceOptions, Error, Frame, Image, ImageDesc, Instance, InstanceOptions, Result,
    Submitter, ValidationLog,
};

/// A window's surface, and a device that can present to it.
pub struct Swapchain {
    raw: vk::SwapchainKHR,
    /// Each with the semaphore that says it is drawn.
    images: Vec<(Image, Owned<vk::Semaphore>)>,
    /// The size and format of the pictures that it suits, unless it must be made anew.
    made_for: Option<([u32; 2], Format)>,
    calls: swapchain::Device,
    device: Device,
    surface: Surface,
}

struct Surface {
    raw: vk::SurfaceKHR,
    calls: surface::Instance,
    instance: Instance,
    _window: Arc<dyn Send + Sync>,
}

impl Swapchain {
    /// Opens an instance and a device as the options say, with the extensions that `window` needs.
    pub fn open<W: HasDisplayHandle + HasWindowHandle + Send + Sync + 'static>(
        window: Arc<W>,
        instance: InstanceOptions,
        mut options: DeviceOptions,
    ) -> Result<Self> {
        let surface = Surface::new(window, instance)?;
        options.extensions.push(swapchain::NAME);
        if options.adapter.is_none() {
            // Of two GPUs, the faster may have no way to the screen that the window is on.
            let fastest =
                surface.instance.fastest(|raw, family| surface.is_shown_by(raw, family))?;
            options.adapter = fastest.map(|adapter| adapter.index.to_string());
        }
        let device = surface.instance.open(&options)?;
        if !surface.is_shown_by(device.raw_adapter(), device.queue_family()) {
            let name = device.name();
            return Err(Error::NoDevice(format!("{name} can't show this window; choose another")));
        }
        let calls = swapchain::Device::new(device.raw_instance(), device.raw());
        Ok(Self {
            raw: vk::SwapchainKHR::null(),
            images: Vec::new(),
            made_for: None,
            calls,
            device,
            surface,
        })
    }

    /// The device.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// What the validation layers have said, if they are on.
    pub fn log(&self) -> &ValidationLog {
        self.surface.instance.log()
    }

    /// Submits `frame`, and shows a picture that it has drawn, which should have the window's size.
    ///
    /// The picture has 8 bits a channel, which the screen gets as they are. Returns false if it
    /// was not shown because the window changed meanwhile: draw another.
    pub fn present(
        &mut self,
        submitter: &mut Submitter,
        mut frame: Frame,
        picture: &Image,
    ) -> Result<bool> {
        let is_ours = frame.device().raw().handle() == self.device.raw().handle();
        ensure!(is_ours, "the frame is not of the swapchain's device");
        let wanted = Some((picture.desc().size, picture.desc().format));
        // It stays unset if anything fails, since an image may then be left acquired.
        if self.made_for.take() != wanted {
            self.rebuild(picture.desc())?;
        }

        let acquired = self.semaphore()?;
        let Some(index) = self.acquire(&acquired)? else {
            return submitter.submit(frame).map(|_| false);
        };
        let (image, drawn) = &self.images[index as usize];
        let [waits, signals] = [&acquired, drawn].map(|semaphore| {
            let info = vk::SemaphoreSubmitInfo::default().semaphore(semaphore.raw());
            [info.stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS)]
        });
        // SAFETY: the image is ours once `acquired` is signalled, and `drawn` is unsignalled,
        // because the image's last presentation is over. Both outlive the frame.
        unsafe {
            frame.transition(image, ImageLayout::UNDEFINED, Image::LAYOUT);
            frame.blit(picture, image)?;
            frame.transition(image, Image::LAYOUT, ImageLayout::PRESENT_SRC_KHR);
            submitter.submit_with(frame, &waits, &signals)?;
        }

        let waits = [drawn.raw()];
        let chains = [self.raw];
        let indices = [index];
        let info = vk::PresentInfoKHR::default()
            .wait_semaphores(&waits)
            .swapchains(&chains)
            .image_indices(&indices);
        // SAFETY: the image is acquired and in its layout, and the queue is locked.
        match self.device.with_queue(|queue| unsafe { self.calls.queue_present(queue, &info) })? {
            Ok(is_suboptimal) => self.made_for = wanted.filter(|_| !is_suboptimal),
            Err(vk::Result::ERROR_OUT_OF_DATE_KHR) => return Ok(false),
            Err(other) => return Err(other.into()),
        }
        Ok(true)
    }

    fn acquire(&self, signal: &Owned<vk::Semaphore>) -> Result<Option<u32>> {
        if self.images.is_empty() {
            return Ok(None);
        }
        // SAFETY: the semaphore is new, and no other image is acquired.
        match unsafe {
            self.calls.acquire_next_image(self.raw, u64::MAX, signal.raw(), vk::Fence::null())
        } {
            Ok((index, _)) => Ok(Some(index)),
            Err(vk::Result::ERROR_OUT_OF_DATE_KHR) => Ok(None),
            Err(other) => Err(other.into()),
        }
    }

    /// Replaces the swapchain. A window with no area gets none.
    fn rebuild(&mut self, picture: &ImageDesc) -> Result<()> {
        self.release();
        let (format, limits) = self.surface.offer(self.device.raw_adapter(), picture.format)?;
        let least = limits.min_image_extent;
        let most = limits.max_image_extent;
        let width = picture.size[0].max(least.width).min(most.width);
        let height = picture.size[1].max(least.height).min(most.height);
        if width == 0 || height == 0 {
            return Ok(());
        }

        // A view needs the second use, though nothing draws through it.
        let usage = vk::ImageUsageFlags::TRANSFER_DST | vk::ImageUsageFlags::COLOR_ATTACHMENT;
        if !limits.supported_usage_flags.contains(usage) {
            return Err(Error::Unsupported(vec!["copies to a window".into()]));
        }
        // The pictures are opaque, so any mode will do: this takes the lowest bit that is set.
        let first_alpha = 1 << limits.supported_composite_alpha.as_raw().trailing_zeros();
        let info = vk::SwapchainCreateInfoKHR::default()
            .surface(self.surface.raw)
            .min_image_count(limits.min_image_count)
            .image_format(format)
            .image_extent(vk::Extent2D { width, height })
            .image_array_layers(1)
            .image_usage(usage)
            .pre_transform(limits.current_transform)
            .composite_alpha(vk::CompositeAlphaFlagsKHR::from_raw(first_alpha))
            .present_mode(vk::PresentModeKHR::FIFO)
            .clipped(true);
        let desc = ImageDesc { usage, ..ImageDesc::target([width, height], format, 1) };

        // SAFETY: the surface offers all this and has no other swapchain. Only `present` uses the
        // images, and `release` waits for it.
        unsafe {
            self.raw = self.calls.create_swapchain(&info, None)?;
            for raw in self.calls.get_swapchain_images(self.raw)? {
                self.images.push((Image::borrowed(&self.device, raw, desc)?, self.semaphore()?));
            }
        }
        Ok(())
    }

    fn release(&mut self) {
        // SAFETY: the queue is locked. It is idle afterwards, or lost, so no image is in use.
        unsafe {
            _ = self.device.with_queue(|queue| self.device.raw().queue_wait_idle(queue));
            self.images.clear();
            self.calls.destroy_swapchain(std::mem::take(&mut self.raw), None);
        }
    }

    fn semaphore(&self) -> Result<Owned<vk::Semaphore>> {
        // SAFETY: the description is complete.
        self.device.create(|raw| unsafe { raw.create_semaphore(&Default::default(), None) })
    }
}

impl Drop for Swapchain {
    fn drop(&mut self) {
        self.release();
    }
}

impl Surface {
    fn new<W: HasDisplayHandle + HasWindowHandle + Send + Sync + 'static>(
        window: Arc<W>,
        mut options: InstanceOptions,
    ) -> Result<Self> {
        let unusable = |error| Error::Misuse(format!("the window has no handle: {error}"));
        let display = window.display_handle().map_err(unusable)?.as_raw();
        let handle = window.window_handle().map_err(unusable)?.as_raw();

        let names = ash_window::enumerate_required_extensions(display)?;
        // SAFETY: the names are static strings.
        options.extensions.extend(names.iter().map(|&name| unsafe { CStr::from_ptr(name) }));
        let instance = Instance::new(&options)?;
        // SAFETY: the extensions are enabled, and the surface keeps the window alive.
        let raw = unsafe {
            ash_window::create_surface(instance.entry(), instance.raw(), display, handle, None)
        }?;
        let calls = surface::Instance::new(instance.entry(), instance.raw());
        Ok(Self { raw, calls, instance, _window: window })
    }

    fn is_shown_by(&self, adapter: vk::PhysicalDevice, family: u32) -> bool {
        // SAFETY: the adapter and the surface belong to one instance.
        unsafe { self.calls.get_physical_device_surface_support(adapter, family, self.raw) }
            .unwrap_or(false)
    }

    /// A format that a blit from `picture` keeps the bytes in, and the surface's limits.
    fn offer(
        &self,
        adapter: vk::PhysicalDevice,
        picture: Format,
    ) -> Result<(Format, vk::SurfaceCapabilitiesKHR)> {
        let wanted = match picture {
            Format::R8G8B8A8_SRGB | Format::B8G8R8A8_SRGB => {
                [Format::B8G8R8A8_SRGB, Format::R8G8B8A8_SRGB]
            }
            _ => [Format::B8G8R8A8_UNORM, Format::R8G8B8A8_UNORM],
        };
        // SAFETY: the adapter and the surface belong to one instance.
        let formats = unsafe { self.calls.get_physical_device_surface_formats(adapter, self.raw) }?;
        let is_offered = |&format: &Format| {
            formats.contains(&vk::SurfaceFormatKHR {
                format,
                color_space: vk::ColorSpaceKHR::SRGB_NONLINEAR,
            })
        };
        let lacking = || Error::Unsupported(vec!["windows with 8 bits a channel".into()]);
        let format = wanted.into_iter().find(is_offered).ok_or_else(lacking)?;
        // SAFETY: as above.
        Ok((format, unsafe {
            self.calls.get_physical_device_surface_capabilities(adapter, self.raw)
        }?))
    }
}

impl Drop for Surface {
    fn drop(&mut self) {
        // SAFETY: its swapchain is gone, and the instance and the window are not.
        unsafe { self.calls.destroy_surface(self.raw, None) };
    }
}
