import * as z from 'zod';
import {
  type CustomObject,
  type KindSchema,
  objectName,
  serviceAccountName,
  suspend,
  withRules,
} from '../../api/schema.ts';
import { reportedStatus, strandedPlacements } from '../../api/status.ts';
import { time } from '../../api/times.ts';
import { PROVIDER_NAMES } from './providers/names.ts';

const LABEL = '[a-z0-9]([-a-z0-9]*[a-z0-9])?';
const HOST = `${LABEL}(\\.${LABEL})*(:[0-9]{1,5})?`;
const GUID = /^[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}$/;

const text = (max: number, pattern: RegExp, expected: string) =>
  z.string().max(max).regex(pattern, `must be ${expected}`);

const word = text(253, /^[!-~]+$/, 'printable ASCII with no spaces');

const identity = z.object({
  serviceAccount: objectName.describe('The account in this namespace whose token is exchanged.'),
  audience: word
    .optional()
    .describe("The token's audience. Left out, the provider's usual one. Never the API server's."),
});

const aws = z.object({
  // It becomes part of a host name, and under amazonaws.com anyone can have sts.s3-us-west-2.
  region: text(
    32,
    /^([a-z]{2}|eusc)(-[a-z]+){1,2}-[0-9]{1,2}$/,
    'a region such as eu-west-1',
  ).describe('The region of the registries.'),
  roleArn: text(
    600,
    /^arn:aws[-a-z]*:iam::[0-9]{12}:role\/[-A-Za-z0-9_+=,.@/]+$/,
    'the ARN of an IAM role',
  )
    .optional()
    .describe('The role to assume. It is required with identity.'),
  keysFrom: z
    .object({ name: objectName.describe("The Secret's name.") })
    .optional()
    .describe(
      'In place of identity: a Secret in this namespace with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.',
    ),
});

const google = z.object({
  workloadIdentityProvider: text(
    400,
    /^(projects\/[0-9]+\/locations\/[-a-z0-9]+\/workloadIdentityPools\/[-a-z0-9]+\/providers\/[-a-z0-9]+|identitynamespace:[-a-z0-9.]+:https:\/\/[-A-Za-z0-9._/]+)$/,
    'projects/NUMBER/locations/global/workloadIdentityPools/POOL/providers/ID, or identitynamespace:POOL:URL',
  ).describe("projects/…/providers/…, or GKE's identitynamespace:…"),
  serviceAccountEmail: text(
    253,
    /^[a-z0-9][-a-z0-9._]*@[-a-z0-9.]+\.gserviceaccount\.com$/,
    'the address of a Google service account',
  )
    .optional()
    .describe(
      'A Google service account to act as. Left out, the password may last only 10 minutes.',
    ),
});

const azure = z.object({
  tenantId: text(36, GUID, 'a GUID').describe('The Microsoft Entra tenant.'),
  clientId: text(36, GUID, 'a GUID').describe('The managed identity or application.'),
});

const quay = z.object({
  robot: text(255, /^[-a-z0-9._]+\+[-a-z0-9._]+$/, 'organization+name').describe(
    'The robot account, as organization+name.',
  ),
});

const jfrog = z.object({
  providerName: word.describe('The name of the OIDC integration.'),
});

const exchange = z.object({
  url: text(
    1024,
    new RegExp(`^https://${HOST}(/[-A-Za-z0-9._~/%:@+=&?]*)?$`),
    'an https URL with a lower-case host, and no login or fragment',
  ).describe("The token endpoint. Its host must be among the controller's --token-host."),
  username: text(253, /^[!-9;-~]+$/, 'printable ASCII with no spaces or colons').describe(
    'The user name that the registries expect with the token.',
  ),
});

const fields = z.object({
  secretName: objectName.optional().describe("The Secret to keep. Left out, the object's name."),
  registries: z
    .array(
      text(
        255,
        new RegExp(`^${HOST}(/[a-z0-9][-a-z0-9._]*)*$`),
        'host[:port][/path] in lower case, with no scheme or wildcard',
      ),
    )
    .min(1)
    .max(32)
    .describe('The hosts that the token is for. Each gets an entry.'),
  identity: identity.optional().describe('Who asks the provider for a token.'),
  aws: aws.optional().describe('Amazon ECR and ECR Public.'),
  google: google.optional().describe('Google Artifact Registry.'),
  azure: azure.optional().describe('Azure Container Registry.'),
  quay: quay.optional().describe("Quay's robot federation."),
  jfrog: jfrog.optional().describe("JFrog's OIDC integration."),
  exchange: exchange.optional().describe('Any RFC 8693 token exchange.'),
  serviceAccountName,
  suspend,
});

const spec = withRules(
  fields,
  [
    (value) => PROVIDER_NAMES.filter((name) => value[name]).length === 1,
    `[${PROVIDER_NAMES.map((name) => `has(self.${name})`).join(', ')}].exists_one(given, given)`,
    `give exactly one of ${PROVIDER_NAMES.join(', ')}`,
  ],
  [
    (value) => !!value.identity !== !!value.aws?.keysFrom,
    'has(self.identity) != (has(self.aws) && has(self.aws.keysFrom))',
    'give identity, or else aws.keysFrom',
  ],
  [
    (value) => !value.aws || !value.identity || !!value.aws.roleArn,
    '!has(self.aws) || !has(self.identity) || has(self.aws.roleArn)',
    'with identity, aws needs a roleArn',
  ],
);

const status = reportedStatus.extend({
  strandedPlacements,
  expiresAt: time('When the token in the Secret expires, if the provider said.'),
  renewAt: time(
    'When the next token is due. It is absent while the Secret has none for this spec.',
  ),
  observedTargets: z
    .string()
    .optional()
    .describe('A digest of the version (not the content) of its Secret, for keyward wait.'),
});

export type RegistryToken = CustomObject<z.infer<typeof spec>, z.infer<typeof status>>;

export const registryTokenSchema: KindSchema = {
  description: "Keeps a pull Secret filled with a short-lived token from a registry's provider.",
  spec,
  status,
  // kubectl prints a date that lies ahead as <invalid>.
  columns: [
    { name: 'Expires', type: 'string', jsonPath: '.status.expiresAt' },
    { name: 'Renews', type: 'string', jsonPath: '.status.renewAt', priority: 1 },
  ],
};
