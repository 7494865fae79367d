import { kubeletShape, kubeProxyShape } from '../src/clusterfile/kubeadm/component-shapes.js';
import { clusterConfigurationShape, initShape, joinShape } from '../src/clusterfile/kubeadm/kubeadm-shapes.js';
import { clusterShape } from '../src/clusterfile/read/cluster-shape.js';
import { configShape } from '../src/clusterfile/read/configs.js';
import { API_VERSIONS, type Kind } from '../src/clusterfile/read/documents.js';
import { settingsShape } from '../src/clusterfile/read/settings.js';
import type { Shape } from '../src/clusterfile/yaml/shape.js';

type JsonSchema = Readonly<Record<string, unknown>>;

const SHAPES: Readonly<Record<Kind, Shape>> = {
  Cluster: clusterShape,
  Config: configShape,
  Settings: settingsShape,
  InitConfiguration: initShape,
  ClusterConfiguration: clusterConfigurationShape,
  JoinConfiguration: joinShape,
  KubeletConfiguration: kubeletShape,
  KubeProxyConfiguration: kubeProxyShape,
};

/** The reader takes any scalar as the text that was written. */
const SCALAR = ['string', 'number', 'boolean', 'null'];

/** Describes one document of a Clusterfile, with its keys in their usual case. */
export function clusterfileJsonSchema(): JsonSchema {
  const kinds = Object.keys(SHAPES) as Kind[];
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'Clusterfile',
    type: 'object',
    required: ['kind'],
    properties: { kind: { enum: kinds } },
    allOf: kinds.map((kind) => ({
      if: { required: ['kind'], properties: { kind: { const: kind } } },
      then: {
        allOf: [
          { properties: { apiVersion: { enum: API_VERSIONS[kind] } } },
          { ...toSchema(SHAPES[kind]), type: 'object' },
        ],
      },
    })),
  };
}

function toSchema(shape: Shape): JsonSchema {
  switch (shape.type) {
    case 'anything':
      return {};
    case 'located':
      return toSchema(shape.inner);
    case 'shorthand':
      return { anyOf: [{ type: 'string' }, toSchema(shape.inner)] };
    case 'text':
      return { type: SCALAR };
    case 'format':
      return { type: SCALAR, description: `Must be ${shape.expected}.` };
    case 'boolean':
      return { enum: [true, false, 'true', 'false', 'yes', 'no', 'on', 'off', null] };
    case 'choice':
      return { enum: shape.choices };
    case 'integer':
      return {
        type: ['integer', 'string', 'null'],
        pattern: '^([-+]?\\d+)?$',
        ...(shape.min > Number.MIN_SAFE_INTEGER && { minimum: shape.min }),
        ...(shape.max < Number.MAX_SAFE_INTEGER && { maximum: shape.max }),
      };
    case 'list': {
      const items = toSchema(shape.item);
      // A lone scalar is read as a list of one.
      return { type: items.type === SCALAR ? ['array', ...SCALAR] : ['array', 'null'], items };
    }
    case 'dictionary':
      return { type: ['object', 'null'], additionalProperties: toSchema(shape.value) };
    case 'listOrDictionary':
      return { anyOf: [toSchema(shape.list), toSchema(shape.dictionary)] };
    case 'record':
      return {
        type: ['object', 'null'],
        properties: Object.fromEntries(Object.entries(shape.fields).map(([key, field]) => [key, toSchema(field)])),
        additionalProperties: shape.unknownKeys === 'pass',
      };
  }
}
