import { InputError } from '../base/errors.ts';

/** What the API servers of the common distributions and clouds answer to. */
const USUAL_API_AUDIENCES = [
  /^(https:\/\/)?kubernetes(\.default(\.svc(\.[a-z0-9.-]+)?)?)?(:\d+)?\/?$/,
  /^(api|k3s|rke2|unknown|kube-apiserver|system:konnectivity-server)$/,
  /^https:\/\/(container\.googleapis\.com|oidc\.eks\.[a-z0-9-]+\.amazonaws\.com|[a-z0-9.-]+\.(azmk8s\.io|prod-aks\.azure\.com))(\/|$)/,
  /:6443\/?$/,
];

export const isUsualApiAudience = (audience: string) =>
  USUAL_API_AUDIENCES.some((pattern) => pattern.test(audience));

/** For an object in a file. `user` is whom its tokens are for. */
export function refuseApiAudience(object: string, audience: string, user: string): void {
  if (isUsualApiAudience(audience))
    throw new InputError(
      `${object}: API servers accept the audience ${audience}, so its tokens would be cluster credentials; choose one for the ${user} alone`,
    );
}

export const AUDIENCE_REFUSAL =
  'Keyward may request tokens only for one audience that keyward rbac has granted';

/** The user name that goes with a ServiceAccount token as a registry password. */
export const TOKEN_USER = 'serviceaccount';

/** The lifetime of a ServiceAccount token that is to be exchanged. No server grants less. */
export const EXCHANGED_TOKEN_SECONDS = 600;
