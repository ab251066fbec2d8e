export default { testMatch: ['**/*.test.mjs'], roots: ['tests'], transform: {}, testTimeout: 60_000 };
