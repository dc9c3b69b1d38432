//! The GPU's fixed state: shaders, layouts, and the meshes that every patch shares.

use std::ops::Range;

use eframe::wgpu::util::{BufferInitDescriptor, DeviceExt};
use eframe::wgpu::{
    self, BindGroupLayout, BindingType, Buffer, BufferUsages, CompareFunction, Device, RenderPipeline,
    SamplerBindingType, TextureFormat, TextureSampleType, VertexBufferLayout, VertexStepMode,
};

use crate::model::{GpuInstance, Patch, Vertex};

pub(super) const COLOUR: TextureFormat = TextureFormat::Rgba8Unorm;
pub(super) const DEPTH: TextureFormat = TextureFormat::Depth32Float;
/// The samples in each of the camera's pixels. Every wgpu device has this count.
pub(super) const SAMPLES: u32 = 4;
/// The ground has a mesh for every sample, for every second one, and so on.
pub(super) const STRIDES: usize = 5;
/// The corners along a side of the ground's mesh: a patch's samples, and a skirt that hides gaps beside a coarser one.
const ACROSS: u32 = Patch::SIDE as u32 + 3;

pub(super) struct Pipelines {
    /// For the frame's numbers, a patch, and the sun's depth picture.
    pub(super) layouts: [BindGroupLayout; 3],
    pub(super) sky: RenderPipeline,
    /// For the camera, and for the sun.
    pub(super) ground: [RenderPipeline; 2],
    pub(super) instances: [RenderPipeline; 2],
    pub(super) indices: Buffer,
    pub(super) meshes: [Range<u32>; STRIDES],
}

pub(super) fn buffer<T: bytemuck::Pod>(device: &Device, usage: BufferUsages, items: &[T]) -> Buffer {
    device.create_buffer_init(&BufferInitDescriptor {
        label: None,
        contents: bytemuck::cast_slice(items),
        usage,
    })
}

impl Pipelines {
    pub(super) fn new(device: &Device) -> Self {
        let layout = |types: &[BindingType]| {
            let entry = |(binding, ty): (u32, &BindingType)| wgpu::BindGroupLayoutEntry {
                binding,
                visibility: wgpu::ShaderStages::VERTEX_FRAGMENT,
                ty: *ty,
                count: None,
            };
            let entries = &(0..).zip(types).map(entry).collect::<Vec<_>>();
            device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries })
        };
        let numbers = BindingType::Buffer {
            ty: wgpu::BufferBindingType::Uniform,
            has_dynamic_offset: false,
            min_binding_size: None,
        };
        let texture = |sample_type: TextureSampleType| BindingType::Texture {
            sample_type,
            view_dimension: wgpu::TextureViewDimension::D2,
            multisampled: false,
        };
        let [exact, smooth] =
            [false, true].map(|filterable| texture(TextureSampleType::Float { filterable }));
        let layouts = [
            layout(&[numbers, BindingType::Sampler(SamplerBindingType::Filtering)]),
            layout(&[numbers, exact, smooth, smooth]),
            layout(&[
                texture(TextureSampleType::Depth),
                BindingType::Sampler(SamplerBindingType::Comparison),
            ]),
        ];
        let module = device.create_shader_module(wgpu::include_wgsl!("scenery.wgsl"));
        let pipeline = |vertex: &str,
                        fragment: Option<&str>,
                        groups: usize,
                        buffers: &[Option<VertexBufferLayout<'_>>]| {
            let bind_group_layouts = &layouts.iter().take(groups).map(Some).collect::<Vec<_>>();
            let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                label: None,
                bind_group_layouts,
                immediate_size: 0,
            });
            let targets = [Some(COLOUR.into())];
            device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: Some(vertex),
                layout: Some(&layout),
                vertex: wgpu::VertexState {
                    module: &module,
                    entry_point: Some(vertex),
                    compilation_options: Default::default(),
                    buffers,
                },
                fragment: fragment.map(|name| wgpu::FragmentState {
                    module: &module,
                    entry_point: Some(name),
                    compilation_options: Default::default(),
                    targets: &targets,
                }),
                primitive: Default::default(),
                // Nearer is greater, which spends a float's precision evenly out to the horizon.
                depth_stencil: Some(wgpu::DepthStencilState {
                    format: DEPTH,
                    depth_write_enabled: Some(true),
                    depth_compare: Some(CompareFunction::GreaterEqual),
                    stencil: Default::default(),
                    bias: Default::default(),
                }),
                multisample: wgpu::MultisampleState {
                    count: fragment.map_or(1, |_| SAMPLES),
                    ..Default::default()
                },
                multiview_mask: None,
                cache: None,
            })
        };
        let shapes = [
            Some(VertexBufferLayout {
                array_stride: size_of::<Vertex>() as u64,
                step_mode: VertexStepMode::Vertex,
                attributes: &wgpu::vertex_attr_array![0 => Float32x3, 1 => Float32x3, 2 => Unorm8x4, 3 => Float32],
            }),
            Some(VertexBufferLayout {
                array_stride: size_of::<GpuInstance>() as u64,
                step_mode: VertexStepMode::Instance,
                attributes: &wgpu::vertex_attr_array![4 => Float32x4, 5 => Float32x4, 6 => Unorm8x4, 7 => Float32],
            }),
        ];
        let (indices, meshes) = ground_meshes();
        Self {
            sky: pipeline("sky_vertex", Some("sky_pixel"), 1, &[]),
            ground: [
                pipeline("ground_vertex", Some("ground_pixel"), 3, &[]),
                pipeline("ground_shadow", None, 2, &[]),
            ],
            instances: [
                pipeline("instance_vertex", Some("instance_pixel"), 3, &shapes),
                pipeline("instance_shadow", None, 2, &shapes),
            ],
            indices: buffer(device, BufferUsages::INDEX, &indices),
            meshes,
            layouts,
        }
    }
}

/// An index is a corner's row and column, from which the shader finds its sample.
fn ground_meshes() -> (Vec<u32>, [Range<u32>; STRIDES]) {
    let mut indices = Vec::new();
    let meshes = std::array::from_fn(|level| {
        let lines: Vec<u32> =
            [0].into_iter().chain((1..ACROSS - 1).step_by(1 << level)).chain([ACROSS - 1]).collect();
        let first = indices.len() as u32;
        for rows in lines.windows(2) {
            for columns in lines.windows(2) {
                indices.extend(
                    [(0, 0), (0, 1), (1, 1), (0, 0), (1, 1), (1, 0)]
                        .map(|(row, column)| rows[row] * ACROSS + columns[column]),
                );
            }
        }
        first..indices.len() as u32
    });
    (indices, meshes)
}

#[cfg(test)]
mod tests {
    use eframe::wgpu::naga::front::wgsl;
    use eframe::wgpu::naga::valid::{Capabilities, ValidationFlags, Validator};

    #[test]
    fn the_shader_is_valid_and_knows_the_mesh() {
        let text = include_str!("scenery.wgsl");
        Validator::new(ValidationFlags::all(), Capabilities::empty())
            .validate(&wgsl::parse_str(text).unwrap())
            .unwrap();
        assert!(text.contains(&format!("const ACROSS = {}u;", super::ACROSS)));
    }
}
