// Blends the eight paints of a tile of ground. Change it as you like: imports then leave it alone.
shader_type spatial;

// The metres between the splat maps' texels, the outer ones of which lie on the tile's edges.
uniform float spacing = 1.0;
uniform sampler2D splat0 : hint_default_transparent, filter_linear_mipmap, repeat_disable;
uniform sampler2D splat1 : hint_default_transparent, filter_linear_mipmap, repeat_disable;

uniform vec4 tint0 : source_color = vec4(1.0);
uniform float size0 = 4.0;
uniform sampler2D albedo0 : source_color, hint_default_white, filter_linear_mipmap_anisotropic;
uniform sampler2D normal0 : hint_normal, filter_linear_mipmap_anisotropic;
uniform vec4 tint1 : source_color = vec4(1.0);
uniform float size1 = 4.0;
uniform sampler2D albedo1 : source_color, hint_default_white, filter_linear_mipmap_anisotropic;
uniform sampler2D normal1 : hint_normal, filter_linear_mipmap_anisotropic;
uniform vec4 tint2 : source_color = vec4(1.0);
uniform float size2 = 4.0;
uniform sampler2D albedo2 : source_color, hint_default_white, filter_linear_mipmap_anisotropic;
uniform sampler2D normal2 : hint_normal, filter_linear_mipmap_anisotropic;
uniform vec4 tint3 : source_color = vec4(1.0);
uniform float size3 = 4.0;
uniform sampler2D albedo3 : source_color, hint_default_white, filter_linear_mipmap_anisotropic;
uniform sampler2D normal3 : hint_normal, filter_linear_mipmap_anisotropic;
uniform vec4 tint4 : source_color = vec4(1.0);
uniform float size4 = 4.0;
uniform sampler2D albedo4 : source_color, hint_default_white, filter_linear_mipmap_anisotropic;
uniform sampler2D normal4 : hint_normal, filter_linear_mipmap_anisotropic;
uniform vec4 tint5 : source_color = vec4(1.0);
uniform float size5 = 4.0;
uniform sampler2D albedo5 : source_color, hint_default_white, filter_linear_mipmap_anisotropic;
uniform sampler2D normal5 : hint_normal, filter_linear_mipmap_anisotropic;
uniform vec4 tint6 : source_color = vec4(1.0);
uniform float size6 = 4.0;
uniform sampler2D albedo6 : source_color, hint_default_white, filter_linear_mipmap_anisotropic;
uniform sampler2D normal6 : hint_normal, filter_linear_mipmap_anisotropic;
uniform vec4 tint7 : source_color = vec4(1.0);
uniform float size7 = 4.0;
uniform sampler2D albedo7 : source_color, hint_default_white, filter_linear_mipmap_anisotropic;
uniform sampler2D normal7 : hint_normal, filter_linear_mipmap_anisotropic;

// The masks' north-west corner as x and z, and their width and height.
// A mask's value is mix(range_NAME.x, range_NAME.y, texture(mask_NAME, mask_uv).r).
uniform vec4 masks_area = vec4(0.0, 0.0, 1.0, 1.0);
// Masks

varying vec2 splat_uv;
varying vec2 mask_uv;
varying vec2 metres;

void vertex() {
	metres = (MODEL_MATRIX * vec4(VERTEX, 1.0)).xz;
	splat_uv = (VERTEX.xz / spacing + 0.5) / vec2(textureSize(splat0, 0));
	mask_uv = (metres - masks_area.xy) / masks_area.zw;
	TANGENT = normalize(cross(NORMAL, vec3(0.0, 0.0, 1.0)));
	BINORMAL = cross(NORMAL, TANGENT);
}

#define LAYER(share, tint, size, albedo, normal) colour += share * tint.rgb * texture(albedo, metres / size).rgb; bumps += share * texture(normal, metres / size).rgb;

void fragment() {
	vec4 first = texture(splat0, splat_uv);
	vec4 second = texture(splat1, splat_uv);
	vec3 colour = vec3(0.0);
	vec3 bumps = vec3(0.0);
	LAYER(first.r, tint0, size0, albedo0, normal0)
	LAYER(first.g, tint1, size1, albedo1, normal1)
	LAYER(first.b, tint2, size2, albedo2, normal2)
	LAYER(first.a, tint3, size3, albedo3, normal3)
	LAYER(second.r, tint4, size4, albedo4, normal4)
	LAYER(second.g, tint5, size5, albedo5, normal5)
	LAYER(second.b, tint6, size6, albedo6, normal6)
	LAYER(second.a, tint7, size7, albedo7, normal7)
	ALBEDO = colour;
	NORMAL_MAP = bumps;
	ROUGHNESS = 1.0;
	SPECULAR = 0.1;
}
