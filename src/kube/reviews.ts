import type { V1UserInfo } from '@kubernetes/client-node';
import type { Client } from './client.ts';

/** Reviews are questions: they are posted like objects and answered in `status`, and nothing is stored. */
async function review<T>(client: Client, group: string, kind: string, spec?: object): Promise<T> {
  const path = `/apis/${group}/v1/${kind.toLowerCase()}s`;
  const body = { apiVersion: `${group}/v1`, kind, spec };
  return (await client.requests.json<{ status: T }>({ method: 'POST', path, body })).status;
}

export async function whoAmI(client: Client): Promise<V1UserInfo> {
  return (await review<{ userInfo: V1UserInfo }>(client, 'authentication.k8s.io', 'SelfSubjectReview')).userInfo;
}
