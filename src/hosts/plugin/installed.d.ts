/** `policyc install` writes this at the top of the plugin. */
declare const INSTALLED: { id: string; command: string[]; timeoutSeconds: number };
