/** The fields of a RegistryToken that each stand for one provider. */
export const PROVIDER_NAMES = ['aws', 'google', 'azure', 'quay', 'jfrog', 'exchange'] as const;
