//! Holds the patches on the GPU, and draws them: once for the sun's shadows, and once for the camera.

use std::collections::BTreeMap;

use ecotone::{Field, Look, Tile};
use ecotone_core::Key;
use ecotone_runtime::scenery::Shape;
use eframe::egui::TextureId;
use eframe::egui_wgpu::RenderState;
use eframe::wgpu::util::{DeviceExt, TextureDataOrder};
use eframe::wgpu::{
    self, BindGroup, BindingResource, Buffer, BufferUsages, FilterMode, RenderPass, TextureFormat,
    TextureUsages, TextureView,
};
use glam::{Vec3, vec3};

use super::camera::{Camera, HALF_HEIGHT, axes};
use super::frustum::{Frustum, gap};
use super::pipelines::{COLOUR, DEPTH, Pipelines, SAMPLES, STRIDES, buffer};
use crate::model::{Batch, GpuInstance, Patch, Vertex, vertices};

/// Toward the sun, which stands in the west-south-west, 33 degrees up.
const SUN: Vec3 = vec3(-0.775, -0.32, 0.545);
const SHADOW_SIDE: u32 = 2048;
/// The pixels across which an instance is drawn finely.
const FINE: f32 = 30.0;
/// The metres after which the ground's mottling repeats.
const GRAIN_PERIOD: f64 = 1024.0;

/// All that a picture follows from, but for the patches.
#[derive(Clone, PartialEq)]
pub(super) struct FrameParameters {
    pub(super) camera: Camera,
    pub(super) size: [u32; 2],
    /// The point around which instances are made.
    pub(super) focus: [f64; 2],
    /// The eye's metres above the ground.
    pub(super) altitude: f32,
    pub(super) sea: Option<f32>,
    pub(super) reach: Option<f32>,
}

struct GpuPatch {
    tops: Field,
    span: [f32; 2],
    batches: Vec<Batch>,
    numbers: Buffer,
    group: BindGroup,
    instances: Buffer,
    bridges: Buffer,
}

struct Target {
    size: [u32; 2],
    /// With several samples to a pixel.
    drawn: TextureView,
    picture: TextureView,
    depth: TextureView,
}

pub(super) struct Gpu {
    state: RenderState,
    /// The fewest pixels across which an instance is drawn.
    least: f32,
    pipelines: Pipelines,
    numbers: Buffer,
    /// The frame's numbers, and the sun's depths.
    groups: [BindGroup; 2],
    shadow: TextureView,
    /// The triangles of each look that has come up, coarse and fine.
    shapes: Vec<(Look, [Buffer; 2])>,
    /// The instance that bridges are drawn as, since they are in place already.
    unit: Buffer,
    patches: BTreeMap<Tile, GpuPatch>,
    target: Option<Target>,
    id: Option<TextureId>,
    /// What the picture shows, unless a patch has changed since.
    drawn: Option<FrameParameters>,
}

fn descriptor(
    [width, height]: [u32; 2],
    format: TextureFormat,
    sample_count: u32,
    usage: TextureUsages,
) -> wgpu::TextureDescriptor<'static> {
    let (size, dimension) =
        (wgpu::Extent3d { width, height, depth_or_array_layers: 1 }, wgpu::TextureDimension::D2);
    wgpu::TextureDescriptor {
        label: None,
        size,
        mip_level_count: 1,
        sample_count,
        dimension,
        format,
        usage,
        view_formats: &[],
    }
}

fn canvas(device: &wgpu::Device, size: [u32; 2], format: TextureFormat, samples: u32) -> TextureView {
    let read = if samples == 1 { TextureUsages::TEXTURE_BINDING } else { TextureUsages::empty() };
    device
        .create_texture(&descriptor(size, format, samples, TextureUsages::RENDER_ATTACHMENT | read))
        .create_view(&Default::default())
}

fn group<const N: usize>(
    device: &wgpu::Device,
    layout: &wgpu::BindGroupLayout,
    all: [BindingResource<'_>; N],
) -> BindGroup {
    let entries: Vec<_> =
        (0..).zip(all).map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource }).collect();
    device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
}

/// Room for so many rows of four numbers.
fn numbers(device: &wgpu::Device, rows: usize) -> Buffer {
    buffer(device, BufferUsages::UNIFORM | BufferUsages::COPY_DST, &vec![[0.0_f32; 4]; rows])
}

fn row(Vec3 { x, y, z }: Vec3, last: f32) -> [f32; 4] {
    [x, y, z, last]
}

impl Gpu {
    pub(super) fn new(state: RenderState) -> Self {
        // A processor that stands in for a GPU gets less to draw.
        let is_slow = state.adapter.get_info().device_type == wgpu::DeviceType::Cpu;
        let (device, least) = (&state.device, if is_slow { 2.0 } else { 1.0 });
        let (pipelines, numbers) = (Pipelines::new(device), numbers(device, 9));
        let shadow = canvas(device, [SHADOW_SIDE; 2], DEPTH, 1);
        let [smooth, comparing] = [None, Some(wgpu::CompareFunction::GreaterEqual)].map(|compare| {
            let filter = FilterMode::Linear;
            device.create_sampler(&wgpu::SamplerDescriptor {
                mag_filter: filter,
                min_filter: filter,
                compare,
                ..Default::default()
            })
        });
        let groups = [
            group(
                device,
                &pipelines.layouts[0],
                [numbers.as_entire_binding(), BindingResource::Sampler(&smooth)],
            ),
            group(
                device,
                &pipelines.layouts[2],
                [BindingResource::TextureView(&shadow), BindingResource::Sampler(&comparing)],
            ),
        ];
        let unit = GpuInstance {
            foot: [0.0; 3],
            width: 1.0,
            rotation: [0.0, 0.0, 0.0, 1.0],
            colour: [0; 4],
            draw_distance: -1.0,
        };
        let (unit, (shapes, patches, target, id, drawn)) =
            (buffer(device, BufferUsages::VERTEX, &[unit]), Default::default());
        Self { state, least, pipelines, numbers, groups, shadow, shapes, unit, patches, target, id, drawn }
    }

    pub(super) fn clear(&mut self) {
        self.patches.clear();
        self.drawn = None;
    }

    pub(super) fn swap(&mut self, hidden: &[Tile], shown: Vec<(Tile, Patch)>) {
        let RenderState { device, queue, .. } = &self.state;
        self.patches.retain(|tile, _| !hidden.contains(tile));
        for (tile, Patch { grid, tops, span, colours, normals, instances, batches, bridges, .. }) in shown {
            for Batch { look, .. } in &batches {
                if self.shapes.iter().all(|(known, _)| known != look) {
                    let triangles = |fine: bool| {
                        vertices(&Shape::new(*look, fine, Key::default()), None).collect::<Vec<_>>()
                    };
                    self.shapes.push((
                        *look,
                        [false, true].map(|fine| buffer(device, BufferUsages::VERTEX, &triangles(fine))),
                    ));
                }
            }
            let texture = |format: TextureFormat, bytes: &[u8]| {
                let layout = descriptor(
                    [grid.width as u32, grid.height as u32],
                    format,
                    1,
                    TextureUsages::TEXTURE_BINDING,
                );
                device
                    .create_texture_with_data(queue, &layout, TextureDataOrder::default(), bytes)
                    .create_view(&Default::default())
            };
            let heights = texture(TextureFormat::R32Float, bytemuck::cast_slice(&tops.to_vec()));
            let [colours, normals] = [colours, normals].map(|texels| texture(COLOUR, texels.as_flattened()));
            let ([heights, colours, normals], numbers) =
                ([&heights, &colours, &normals].map(BindingResource::TextureView), numbers(device, 2));
            let group = group(
                device,
                &self.pipelines.layouts[1],
                [numbers.as_entire_binding(), heights, colours, normals],
            );
            let (instances, bridges) = (
                buffer(device, BufferUsages::VERTEX, &instances),
                buffer(device, BufferUsages::VERTEX, &bridges),
            );
            self.patches.insert(tile, GpuPatch { tops, span, batches, numbers, group, instances, bridges });
        }
        self.drawn = None;
    }

    /// The height of the ground or the water at a point, if a patch is there.
    pub(super) fn top(&self, x: f64, y: f64) -> Option<f32> {
        self.patches
            .values()
            .find(|patch| patch.tops.grid().area().contains(x, y))
            .map(|patch| patch.tops.sample(x, y))
    }

    /// Draws only if something has changed.
    pub(super) fn draw(&mut self, frame: &FrameParameters) -> TextureId {
        let RenderState { device, queue, renderer, .. } = self.state.clone();
        let size = frame.size.map(|side| side.clamp(1, device.limits().max_texture_dimension_2d));
        let target = self.target.take().filter(|target| target.size == size).unwrap_or_else(|| {
            let (picture, mut renderer) = (canvas(&device, size, COLOUR, 1), renderer.write());
            self.id.inspect(|old| renderer.free_texture(old));
            self.id = Some(renderer.register_native_texture(&device, &picture, FilterMode::Linear));
            let drawn = canvas(&device, size, COLOUR, SAMPLES);
            Target { size, drawn, picture, depth: canvas(&device, size, DEPTH, SAMPLES) }
        });
        if self.drawn.as_ref() != Some(frame) {
            let (frustums, mut encoder) =
                (self.aim(frame), device.create_command_encoder(&Default::default()));
            let colour = wgpu::RenderPassColorAttachment {
                view: &target.drawn,
                resolve_target: Some(&target.picture),
                ops: Default::default(),
                depth_slice: None,
            };
            for (frustum, colours, view) in
                [(&frustums[1], &[][..], &self.shadow), (&frustums[0], &[Some(colour)][..], &target.depth)]
            {
                let depth = wgpu::RenderPassDepthStencilAttachment {
                    view,
                    depth_ops: Some(Default::default()),
                    stencil_ops: None,
                };
                let pass = wgpu::RenderPassDescriptor {
                    color_attachments: colours,
                    depth_stencil_attachment: Some(depth),
                    ..Default::default()
                };
                self.record(&mut encoder.begin_render_pass(&pass), frame, frustum);
            }
            queue.submit([encoder.finish()]);
            self.drawn = Some(frame.clone());
        }
        self.target = Some(target);
        self.id.unwrap_or_default()
    }

    /// Writes the numbers that the shader reads, and returns the camera's frustum and the sun's.
    fn aim(&self, frame @ FrameParameters { camera, size, .. }: &FrameParameters) -> [Frustum; 2] {
        let (own, sun, radius) = (camera.axes(), axes(-SUN), (3.0 * frame.altitude).max(130.0));
        // The shadows move by whole texels and grow by whole octaves, or their edges would crawl.
        let radius = (radius as u32).min(1 << 20).next_power_of_two() as f32;
        let (wanted, texel) =
            (camera.at(own[2] * (0.7 * radius)), 2.0 * f64::from(radius) / f64::from(SHADOW_SIDE));
        let beyond = |axis: Vec3| axis * axis.as_dvec3().dot(wanted).rem_euclid(texel) as f32;
        let centre = camera.offset(wanted.into()) - beyond(sun[0]) - beyond(sun[1]);
        let (half, focal) = (
            [HALF_HEIGHT * size[0] as f32 / size[1] as f32, HALF_HEIGHT],
            size[1] as f32 / 2.0 / HALF_HEIGHT,
        );
        let (focus, sea) = (
            camera.offset([frame.focus[0], frame.focus[1], 0.0]),
            frame.sea.map_or(-1e30, |sea| sea - camera.eye.z as f32),
        );
        let haze = (25.0 * frame.altitude).max(40_000.0);
        let rows = [
            row(own[0], half[0]),
            row(own[1], half[1]),
            row(own[2], focal),
            row(sun[0], radius),
            row(sun[1], texel as f32),
            row(SUN, 0.0),
            row(centre, sea),
            [focus.x, focus.y, frame.reach.unwrap_or(1e30), haze],
            [
                camera.eye.x.rem_euclid(GRAIN_PERIOD) as f32,
                camera.eye.y.rem_euclid(GRAIN_PERIOD) as f32,
                self.least,
                0.0,
            ],
        ];
        self.state.queue.write_buffer(&self.numbers, 0, bytemuck::cast_slice(&rows));
        for GpuPatch { tops, numbers, .. } in self.patches.values() {
            let grid = tops.grid();
            let rows = [
                row(camera.offset([grid.x(0), grid.y(0), 0.0]), grid.step as f32),
                [grid.width as f32, grid.height as f32, 0.0, 0.0],
            ];
            self.state.queue.write_buffer(numbers, 0, bytemuck::cast_slice(&rows));
        }
        [
            Frustum { axes: own, centre: Vec3::ZERO, half, focal, is_sun: false },
            Frustum { axes: sun, centre, half: [radius; 2], focal, is_sun: true },
        ]
    }

    fn record(&self, pass: &mut RenderPass<'_>, frame: &FrameParameters, frustum: &Frustum) {
        let (which, focus) =
            (usize::from(frustum.is_sun), frame.camera.offset([frame.focus[0], frame.focus[1], 0.0]));
        pass.set_bind_group(0, &self.groups[0], &[]);
        pass.set_index_buffer(self.pipelines.indices.slice(..), wgpu::IndexFormat::Uint32);
        if !frustum.is_sun {
            pass.set_bind_group(2, &self.groups[1], &[]);
        }
        for patch in self.patches.values() {
            let (grid, [least, most]) = (patch.tops.grid(), patch.span);
            let (origin, area) = (frame.camera.offset([grid.x(0), grid.y(0), 0.0]), grid.area());
            pass.set_bind_group(1, &patch.group, &[]);
            if let Some(far) = frustum.distance(
                [vec3(0.0, 0.0, least), vec3(area.width() as f32, area.height() as f32, most)]
                    .map(|it| origin + it),
            ) {
                let stride = (3.0 * self.least * far / frustum.focal / grid.step as f32).max(1.0) as usize;
                pass.set_pipeline(&self.pipelines.ground[which]);
                pass.draw_indexed(
                    self.pipelines.meshes[(stride.ilog2() as usize).min(STRIDES - 1)].clone(),
                    0,
                    0..1,
                );
            }
            pass.set_pipeline(&self.pipelines.instances[which]);
            let mut draw = |vertices: &Buffer, instances: wgpu::BufferSlice<'_>, count: u32| {
                pass.set_vertex_buffer(0, vertices.slice(..));
                pass.set_vertex_buffer(1, instances);
                pass.draw(0..(vertices.size() / size_of::<Vertex>() as u64) as u32, 0..count);
            };
            for Batch { look, instances, bounds, width, draw_distance, .. } in &patch.batches {
                let (bounds, is_small) = (bounds.map(|it| origin + it), *width < 1.1);
                let beside = gap(bounds, focus);
                let Some(pixels) = frustum.distance(bounds).map(|far| width * frustum.focal / far) else {
                    continue;
                };
                let Some((_, both)) = self.shapes.iter().find(|(known, _)| known == look) else { continue };
                if pixels > self.least * if is_small { 4.0 } else { 1.0 }
                    && beside.truncate().length() < *draw_distance
                    && !(is_small && frustum.is_sun)
                {
                    let is_fine = pixels > FINE * self.least * if frustum.is_sun { 3.0 } else { 1.0 };
                    draw(
                        &both[usize::from(is_fine)],
                        patch.instances.slice(u64::from(instances.start) * size_of::<GpuInstance>() as u64..),
                        instances.len() as u32,
                    );
                }
            }
            if patch.bridges.size() > 0 {
                draw(&patch.bridges, self.unit.slice(..), 1);
            }
        }
        if !frustum.is_sun {
            pass.set_pipeline(&self.pipelines.sky);
            pass.draw(0..3, 0..1);
        }
    }
}
