// Ground, water, instances and sky. Points are metres east, north and up from the eye. Colours are in linear light,
// with a gamma of 2, and follow those of `ecotone preview --camera`.

struct Frame {
    // The camera's axes. Their last numbers are half the picture's width and height at 1 m, and its pixels to a metre there.
    right: vec4f,
    up: vec4f,
    ahead: vec4f,
    // The sun's axes, with half the side of its picture and the side of a texel, in metres.
    sun_right: vec4f,
    sun_up: vec4f,
    sun: vec4f,
    sun_centre: vec3f,
    sea: f32,
    // The point around which the scenery is made, and how far from it that ends.
    focus: vec2f,
    reach: f32,
    // The metres of air that hide two thirds of what is behind them.
    haze: f32,
    // The eye within the period of the ground's mottling.
    grain: vec2f,
    // The fewest pixels across which an instance is drawn.
    least: f32,
}

struct Tile {
    origin: vec3f,
    step: f32,
    samples: vec4f,
}

@group(0) @binding(0) var<uniform> frame: Frame;
@group(0) @binding(1) var blend: sampler;
@group(1) @binding(0) var<uniform> tile: Tile;
@group(1) @binding(1) var tops: texture_2d<f32>;
@group(1) @binding(2) var colours: texture_2d<f32>;
@group(1) @binding(3) var normals: texture_2d<f32>;
@group(2) @binding(0) var shadow: texture_depth_2d;
@group(2) @binding(1) var nearer: sampler_comparison;

const ACROSS = 259u;
const NEAREST = 0.2;
const SUNLIGHT = vec3f(1.3, 1.15, 0.93);
const SKYLIGHT = vec3f(0.26, 0.32, 0.45);
const HORIZON = vec3f(0.62, 0.74, 0.9);
const ZENITH = vec3f(0.15, 0.33, 0.72);
const SHALLOW = vec3f(0.12, 0.47, 0.52);
const DEEP = vec3f(0.012, 0.085, 0.21);

fn for_camera(point: vec3f) -> vec4f {
    return vec4f(dot(point, frame.right.xyz) / frame.right.w, dot(point, frame.up.xyz) / frame.up.w, NEAREST, dot(point, frame.ahead.xyz));
}

fn for_sun(point: vec3f) -> vec4f {
    let offset = point - frame.sun_centre;
    let depth = 0.5 + dot(offset, frame.sun.xyz) / (4.0 * frame.sun_right.w + 4000.0);
    return vec4f(vec2f(dot(offset, frame.sun_right.xyz), dot(offset, frame.sun_up.xyz)) / frame.sun_right.w, depth, 1.0);
}

// The share of the sun that reaches a point. It is tested a little way out, so that a surface does not shade itself.
fn sunlit(point: vec3f, out: vec3f) -> f32 {
    let at = for_sun(point + (out + frame.sun.xyz) * (1.5 * frame.sun_up.w + 0.05));
    let open = textureSampleCompareLevel(shadow, nearer, vec2f(0.5) + vec2f(0.5, -0.5) * at.xy, at.z);
    return mix(open, 1.0, smoothstep(0.85, 1.0, max(abs(at.x), abs(at.y))));
}

fn lit(albedo: vec3f, sun: f32, sky: f32) -> vec3f {
    return albedo * (SUNLIGHT * sun + SKYLIGHT * sky);
}

fn hash(cell: vec2f) -> f32 {
    // Wrapped, so that the pattern repeats with `frame.grain`.
    let bits = vec2u(vec2i(cell) & vec2i(255)) * vec2u(1597334677u, 3812015801u);
    return f32(((bits.x ^ bits.y) * 1597334677u) >> 8u) / 8388608.0 - 1.0;
}

// From -1 to 1, with a cell to each unit.
fn noise(at: vec2f) -> f32 {
    let cell = floor(at);
    let t = smoothstep(vec2f(0.0), vec2f(1.0), at - cell);
    let south = mix(hash(cell), hash(cell + vec2f(1.0, 0.0)), t.x);
    return mix(south, mix(hash(cell + vec2f(0.0, 1.0)), hash(cell + vec2f(1.0)), t.x), t.y);
}

fn water(point: vec3f, bed: vec3f, depth: f32, sun: f32) -> vec3f {
    let at = point.xy + frame.grain;
    let chop = 0.06 * (1.0 - smoothstep(0.0, 500.0, length(point)));
    let normal = normalize(vec3f(chop * noise(at * vec2f(0.5, 1.0)), chop * noise(at.yx * vec2f(1.0, 0.5) + 99.0), 1.0));
    let body = lit(mix(SHALLOW, DEEP, sqrt(sqrt(min(depth / 45.0, 1.0)))), 0.45 * sun, 0.9);
    let mirrored = reflect(normalize(point), normal);
    // Schlick's form of the Fresnel term, held down as waves do.
    let shine = 0.02 + 0.55 * pow(clamp(1.0 - dot(mirrored, normal), 0.001, 1.0), 5.0);
    let sky = mix(HORIZON, ZENITH, 0.3 + clamp(mirrored.z, 0.0, 0.7));
    let glint = sun * smoothstep(0.99, 1.0, dot(mirrored, frame.sun.xyz));
    return mix(mix(mix(bed, body, 0.35 + 0.65 * min(1.02 * depth / (depth + 0.9), 1.0)), sky, shine), SUNLIGHT, 0.6 * glint);
}

fn encoded(colour: vec3f) -> vec4f {
    // Bright colours roll off toward white, where a clamp would flatten them.
    return vec4f(sqrt(1.08 * colour / pow(1.0 + colour * colour * colour, vec3f(1.0 / 3.0))), 1.0);
}

fn through_air(colour: vec3f, point: vec3f) -> vec4f {
    let edge = smoothstep(0.6 * frame.reach, frame.reach, length(point.xy - frame.focus));
    let clear = exp(-length(point) / frame.haze) * (1.0 - edge);
    // Blue scatters first.
    return encoded(mix(HORIZON, colour, clear * mix(vec3f(1.0), vec3f(clear), vec3f(0.0, 0.2, 0.6))));
}

struct Sky {
    @builtin(position) position: vec4f,
    @location(0) ray: vec3f,
}

@vertex
fn sky_vertex(@builtin(vertex_index) number: u32) -> Sky {
    let at = vec2f(f32(number & 1u), f32(number >> 1u)) * 4.0 - 1.0;
    return Sky(vec4f(at, 0.0, 1.0), frame.ahead.xyz + frame.right.xyz * frame.right.w * at.x + frame.up.xyz * frame.up.w * at.y);
}

@fragment
fn sky_pixel(sky: Sky) -> @location(0) vec4f {
    let ray = normalize(sky.ray);
    // The sea goes on beyond what is made.
    if ray.z < 0.0 && frame.sea > -1e29 {
        let point = ray * (frame.sea / ray.z);
        return through_air(water(point, vec3f(0.0), 64.0, 1.0), point);
    }
    let clear = mix(HORIZON, ZENITH, 1.0 - exp(-3.5 * max(ray.z, 0.0)));
    return encoded(mix(clear, vec3f(1.15), 0.5 * smoothstep(0.9, 1.0, dot(ray, frame.sun.xyz))));
}

struct Ground {
    @builtin(position) position: vec4f,
    @location(0) point: vec3f,
}

fn on_ground(number: u32) -> vec3f {
    let corner = vec2i(i32(number % ACROSS), i32(number / ACROSS)) - 1;
    let at = clamp(corner, vec2i(0), vec2i(tile.samples.xy) - 1);
    let skirt = select(0.0, 6.0 * tile.step, any(at != corner));
    return tile.origin + vec3f(vec2f(at) * tile.step, textureLoad(tops, at, 0).x - skirt);
}

@vertex
fn ground_vertex(@builtin(vertex_index) number: u32) -> Ground {
    let point = on_ground(number);
    return Ground(for_camera(point), point);
}

@vertex
fn ground_shadow(@builtin(vertex_index) number: u32) -> @builtin(position) vec4f {
    return for_sun(on_ground(number));
}

@fragment
fn ground_pixel(ground: Ground) -> @location(0) vec4f {
    let point = ground.point;
    let texel = ((point.xy - tile.origin.xy) / tile.step + 0.5) / tile.samples.xy;
    let colour = textureSample(colours, blend, texel).rgb;
    let surface = textureSample(normals, blend, texel);
    let normal = normalize(2.0 * surface.xyz - 1.0);
    let depth = 64.0 * surface.w * surface.w;
    let at = point.xy + frame.grain;
    let close = 1.0 - smoothstep(0.0, 0.5, length(point) / frame.ahead.w);
    let mottle = close * (0.1 * noise(0.25 * at) + 0.08 * noise(at) + 0.09 * close * close * noise(8.0 * at));
    let sun = sunlit(point, normal);
    var shown = lit(colour * colour * (1.0 + mottle), max(dot(normal, frame.sun.xyz), 0.0) * sun + 0.03, 0.55 + 0.45 * normal.z);
    if depth > 0.02 {
        shown = mix(shown, water(point, shown, depth, sun), smoothstep(0.02, 0.16, depth));
    }
    return through_air(shown, point);
}

struct Vertex {
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) colour: vec4f,
    @location(3) exposure: f32,
    // Its instance's foot and width, turn, colour with a random number, and draw distance, which is under 0 for no limit.
    @location(4) foot: vec4f,
    @location(5) turn: vec4f,
    @location(6) own: vec4f,
    @location(7) draw_distance: f32,
}

struct Face {
    @builtin(position) position: vec4f,
    @location(0) point: vec3f,
    @location(1) albedo: vec3f,
    @location(2) facing: f32,
}

fn turned(turn: vec4f, vector: vec3f) -> vec3f {
    return vector + 2.0 * cross(turn.xyz, cross(turn.xyz, vector) + turn.w * vector);
}

fn on_instance(corner: Vertex) -> vec3f {
    let foot = tile.origin + corner.foot.xyz;
    // Instances thin out toward their limits, so that no line shows. Ground cover would be only noise at a pixel wide.
    let margin = 0.55 + 0.45 * corner.own.a;
    let visible = corner.foot.w * frame.ahead.w / (frame.least * select(1.0, 4.0, corner.foot.w < 1.1));
    let is_shown = corner.draw_distance < 0.0 || (length(foot.xy - frame.focus) < margin * corner.draw_distance && length(foot) < margin * visible);
    return foot + turned(corner.turn, corner.position) * select(0.0, corner.foot.w, is_shown);
}

@vertex
fn instance_vertex(corner: Vertex) -> Face {
    let point = on_instance(corner);
    let colour = mix(corner.own.rgb, corner.colour.rgb, corner.colour.a);
    return Face(for_camera(point), point, colour * colour * corner.exposure, max(dot(turned(corner.turn, corner.normal), frame.sun.xyz), 0.0));
}

@vertex
fn instance_shadow(corner: Vertex) -> @builtin(position) vec4f {
    return for_sun(on_instance(corner));
}

@fragment
fn instance_pixel(face: Face) -> @location(0) vec4f {
    // Leaves and walls in shade still catch light from the sunlit ground.
    return through_air(lit(face.albedo, 0.06 + (0.1 + 0.9 * face.facing) * sunlit(face.point, frame.sun.xyz), 1.0), face.point);
}
