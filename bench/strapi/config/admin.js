module.exports = ({ env }) => ({
  serveAdminPanel: false,
  ai: { enabled: false },
  auth: { secret: env('SECRET') },
  apiToken: { salt: env('SECRET') },
  transfer: { token: { salt: env('SECRET') } },
  secrets: { encryptionKey: env('SECRET') },
});
